// The public Ranks.
#include <sparsa/distributed.hpp>

#include "comm/channel.hpp"
#include "mpi/divided_matrix.hpp"

namespace sparsa::mpi {

Ranks::Ranks(std::unique_ptr<detail::Transport> transport)
    : channel_(std::make_shared<detail::Channel>(std::move(transport))) {}

int Ranks::rank() const { return channel_->rank(); }
int Ranks::size() const { return channel_->size(); }
Traffic Ranks::traffic() const { return channel_->traffic(); }

Device Ranks::device(std::string_view name) const {
  return detail::device_of_rank(channel_->rank_on_node(), name);
}

void Ranks::together(const std::function<void()>& work) const { channel_->together(work); }

}  // namespace sparsa::mpi
