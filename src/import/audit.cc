#include "import/audit.h"

#include "base/parallel.h"
#include "bind/columns.h"
#include "bind/hints.h"
#include "bind/instants.h"
#include "import/inspection.h"

namespace zipchain {

AuditResult AuditInput(const Context& context, const Input& input, const TableOptions& options) {
  TableState state{.definition = TableDefinition::From(options, RandomBits())};
  SettleZone(input, state.definition);
  const OpenedInput source(context, input, HintsOf(state.definition, input));
  HistoryInspection inspection(context, source, state);
  inspection.Scan([](int /*worker*/, const ClaimedRows& /*rows*/) {});
  ForEachParallel(context, Counter(inspection.slices()), [&](int /*worker*/, int64_t slice) {
    inspection.ReviewSlice(slice, [](KeyHash /*key*/, std::span<const ImportedVersion> /*claims*/,
                                     const KeyReview& /*review*/) {});
  });
  return inspection.Result();
}

}  // namespace zipchain
