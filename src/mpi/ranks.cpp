// The public Ranks.
#include <sparsa/distributed.hpp>

#include "comm/channel.hpp"
#include "device/preferred.hpp"

namespace sparsa::mpi {

Ranks::Ranks(std::unique_ptr<detail::Transport> transport)
    : channel_(std::make_shared<detail::Channel>(std::move(transport))) {}

int Ranks::rank() const { return channel_->rank(); }
int Ranks::size() const { return channel_->size(); }
Traffic Ranks::traffic() const { return channel_->traffic(); }

Device Ranks::device(std::string_view name) const {
  const Device named(name);
  const bool numbered =
      name.starts_with("cuda:") || detail::preferred_device(name).starts_with("cuda:");
  if (named.is_cpu() || numbered) return named;
  const std::vector<Device> all = devices();
  return all.size() > 1 ? all[1 + channel_->rank_on_node() % (all.size() - 1)] : named;
}

void Ranks::together(const std::function<void()>& work) const { channel_->together(work); }

}  // namespace sparsa::mpi
