// Keeps tables equal to their sources, from PostgreSQL's log or from a topic of Kafka.
//
// Each commit holds the source's position, and the source hears of it only afterwards. A restart
// goes on from that position, so every event lands once, wherever a kill falls.
#pragma once

#include "maintenance/maintenance.h"

namespace zipchain {

struct FollowTask {
  struct Folder {
    std::string location;
    PublishOptions options;
    bool is_iceberg_if_new = false;
  };

  // Adds the folders of --publish.
  FollowTask(std::string own_name, TableHandle own_table, FollowOptions own_options);

  std::string name;  // in its warehouse file, or empty
  TableHandle table;
  FollowOptions options;
  std::vector<Folder> folders;
  Upkeep upkeep;
};

using FollowListener = std::function<void(const FollowStep&)>;

// Runs until each source has reached the present with --until-idle, or else until it is
// interrupted, which is then no error.
FollowResult Follow(const Context& context, std::vector<FollowTask> tasks,
                    const FollowListener& on_step);

// Fills in what tells how a table is followed, if it is. `source` is its URI with the password, if
// the caller knows that.
void AddFollowStatus(const TableHandle& table, const TableState& state, const std::string& source,
                     TableStatus& status);

}  // namespace zipchain
