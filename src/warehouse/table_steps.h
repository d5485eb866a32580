// Carries out steps on the tables of a warehouse file, and tells of each as it ends.
#pragma once

#include <mutex>

#include "warehouse/warehouse.h"
#include "warehouse/warehouse_file.h"

namespace zipchain {

// The steps of one table.
class TableSteps {
 public:
  // `date` is that of the night, or empty.
  TableSteps(const WarehouseTable& listed, std::string date, TableNight& result,
             std::function<void(const NightStep&)> on_step)
      : listed_(listed),
        date_(std::move(date)),
        result_(result),
        on_step_(std::move(on_step)),
        storage_(OpenFileTree(listed.location)) {}

  const WarehouseTable& listed() const { return listed_; }
  TableNight& result() { return result_; }
  TableHandle With(const Runtime& runtime) const { return {storage_, Context(runtime)}; }

  // These keep an error in the result, and give whether there was none. An interrupt is thrown.
  // `date` is that of a load of an earlier night.
  bool Try(const std::string& command, const std::function<void(NightStep&)>& body,
           const std::string& date = "");
  // One folder that fails stops no other.
  bool Publish(const std::vector<Step<PublishArguments>>& folders);

  // Puts what a step has committed into its event, and its warnings into the result.
  CommitResult Noted(CommitResult done, NightStep& step);

 private:
  void Keep(const NightStep& failed);

  const WarehouseTable& listed_;
  std::string date_;
  TableNight& result_;
  std::function<void(const NightStep&)> on_step_;
  std::shared_ptr<FileTree> storage_;
};

// Does `work` for each table, `jobs` at a time, and fills in `night`. If it is interrupted, its
// error says what had committed.
void ForEachTable(const std::vector<WarehouseTable>& tables, const Runtime& runtime, int jobs,
                  const NightListener& listener,
                  const std::function<void(TableSteps&, size_t)>& work, NightResult& night);

}  // namespace zipchain
