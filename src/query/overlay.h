// Cuts versions where those of another history begin and end, and sets the two side by side.
#pragma once

#include "query/key_order.h"

namespace zipchain {

// The other history's versions, in no order, or nothing if they take more than `bytes`, which
// is otherwise lessened by what they take.
std::optional<std::vector<Batch>> HeldWhole(const Context& context, const Tasks<Batch>& versions,
                                            int64_t& bytes);

// Both give batches of versions with the columns of `cut`, and then the other's columns `added`,
// which are the last of its own. They are NULL where it has no version. The order of `cut` stays,
// and the keys of both sides are of the same types.
Tasks<Batch> Overlay(const Context& context, Tasks<Batch> cut, const KeyOfBatch& key_of,
                     const std::vector<Batch>& other, const KeyOfBatch& key_of_other,
                     const std::vector<Column>& added);
// Here both sides are from InKeyOrder, and only a batch's worth of the other is held.
Tasks<Batch> OverlayInOrder(const Context& context, Tasks<Batch> cut, Tasks<Batch> other,
                            const std::vector<Column>& added);

}  // namespace zipchain
