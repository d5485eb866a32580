// What each command is given, beside its table. Each struct's Fields declares its options.
#pragma once

#include "options/option_list.h"
#include "zipchain/options.h"

namespace zipchain {

// Every command has these.
struct CommonArguments {
  Runtime runtime;
  std::string config;
  bool show_options = false;
};

struct NoArguments {};

// The options under this heading only accept or refuse a load, and change none.
inline constexpr const char* kGuardsHeading = "Guards";

// These are declared in loading.cc.

struct InitArguments {
  TableOptions table;
};

struct ApplyArguments {
  std::string date;
  LoadOptions load;
  Input input;
  bool show = false;
};

struct BackfillArguments {
  std::string folder;
  DateRange days;
  std::string date_column;
  LoadOptions load;
  Input input;
};

struct AuditArguments {
  TableOptions table;
  Input input;
};

struct ImportArguments {
  ImportOptions import;
  Input input;
};

// These are declared in reading.cc.

struct DiffArguments {
  DateRange dates;
  std::string commits;
  Input against;
};

struct JoinArguments {
  JoinOptions join;
  Input input;
};

struct ReportArguments {
  std::string path;
  ReportOptions report;
};

// These are declared in publishing.cc.

struct PublishArguments {
  std::string folder;
  PublishOptions publish;
};

// These are declared in upkeep.cc.

struct RunArguments {
  std::string warehouse;
  NightOptions night;
  bool events = false;
};

inline constexpr const char* kPrometheus = "prometheus";

struct StatusArguments {
  std::vector<std::string> paths;
  std::string expect;
  std::string format;
};

struct RollbackArguments {
  std::string to;
  bool dry_run = false;
};

struct RestoreArguments {
  std::optional<int64_t> commit;
};

struct RenameArguments {
  std::string old_name;
  std::string new_name;
};

struct EraseArguments {
  EraseOptions erase;
  std::string subject;
};

struct ExpireArguments {
  std::string before;
  std::string keep;
  bool dry_run = false;
};

struct VacuumArguments {
  std::string keep = "7d";
  bool dry_run = false;
};

inline void Fields(OptionList& /*io*/, NoArguments& /*none*/) {}
void Fields(OptionList& io, CommonArguments& common);
void Fields(OptionList& io, TableOptions& table);
void Fields(OptionList& io, Input& input);
void Fields(OptionList& io, LoadOptions& load);
void Fields(OptionList& io, InitArguments& init);
void Fields(OptionList& io, ApplyArguments& apply);
void Fields(OptionList& io, FollowOptions& follow);
void Fields(OptionList& io, BackfillArguments& backfill);
void Fields(OptionList& io, AuditArguments& audit);
void Fields(OptionList& io, ImportArguments& arguments);
void Fields(OptionList& io, Output& output);
void Fields(OptionList& io, ReadOptions& read);
void Fields(OptionList& io, DiffArguments& diff);
void Fields(OptionList& io, ChangesOptions& changes);
void Fields(OptionList& io, TimelineOptions& timeline);
void Fields(OptionList& io, JoinArguments& arguments);
void Fields(OptionList& io, ReportArguments& arguments);
void Fields(OptionList& io, PublishArguments& arguments);
void Fields(OptionList& io, SqlOptions& sql);
void Fields(OptionList& io, RunArguments& run);
void Fields(OptionList& io, StatusArguments& status);
void Fields(OptionList& io, RollbackArguments& rollback);
void Fields(OptionList& io, DropOptions& drop);
void Fields(OptionList& io, RestoreArguments& restore);
void Fields(OptionList& io, RenameArguments& rename);
void Fields(OptionList& io, EraseArguments& arguments);
void Fields(OptionList& io, ExpireArguments& expire);
void Fields(OptionList& io, AlterOptions& alter);
void Fields(OptionList& io, VacuumArguments& vacuum);

// Several commands declare these options alike.
void DryRunField(OptionList& io, bool& dry_run);
void PathsOperand(OptionList& io, const char* name, const char* shown, Input& input);

}  // namespace zipchain
