#include "comm/new_numbers.hpp"

namespace sparsa::detail {

NewNumbers::NewNumbers(const HaloPtr& items, const Buffer& own, Index count)
    : numbers_(with_ghosts(items, own, sizeof(int))), known_(count) {
  if (!items) return;
  const Numbering division = Numbering::divide(items->channel, count);
  std::vector<int> ghosts = fetch(data() + items->own(), own.device(), std::ssize(items->ghosts));
  std::vector<Index> names;
  for (std::size_t k = 0; k < ghosts.size(); ++k) {
    if (ghosts[k] >= 0)
      names.push_back(division.starts[items->owner_of(items->ghosts[k])] + ghosts[k]);
  }
  numbering_ = division.reading(names);
  known_ = numbering_->known();
  const std::vector<int> found = numbering_->numbers_of(names);
  auto next = found.begin();
  for (int& number : ghosts) {
    if (number >= 0) number = *next++;
  }
  write(ghosts, numbers_, items->own());
}

}  // namespace sparsa::detail
