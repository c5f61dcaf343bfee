#include "mpi/transport.hpp"

#include <array>
#include <cstdlib>
#include <limits>
#include <vector>

#include "comm/transport.hpp"
#include "core/message.hpp"
#include "mpi/cores.hpp"

namespace sparsa::detail {
namespace {

/// Larger than any MPI_Status.
struct alignas(16) Status {
  std::array<int, 16> fields{};
};

/// The types of the arguments make the function's type, so they must be exactly MPI's.
template <class... Arguments>
int unchecked(MpiLibrary::Function function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(function.address)(arguments...);
}

bool holds(MpiLibrary::Function question) {
  int answer = 0;
  unchecked(question, &answer);
  return answer != 0;
}

template <class Handle>
class MpiTransport final : public Transport {
  static Handle handle(std::uintptr_t bits) {
    if constexpr (std::is_pointer_v<Handle>) {
      return reinterpret_cast<Handle>(bits);
    } else {
      return static_cast<Handle>(bits);
    }
  }
  static Request request_of(Handle request) {
    if constexpr (std::is_pointer_v<Handle>) {
      return reinterpret_cast<Request>(request);
    } else {
      return request;
    }
  }

  /// MPI_Finalize has freed it, if that came first.
  struct OwnComm {
    explicit OwnComm(const MpiLibrary& mpi) : mpi(mpi), value(handle(mpi.comm_null)) {}
    OwnComm(const OwnComm&) = delete;
    OwnComm& operator=(const OwnComm&) = delete;
    ~OwnComm() {
      if (value == handle(mpi.comm_null) || holds(mpi.MPI_Finalized)) return;
      unchecked(mpi.MPI_Comm_free, &value);
    }
    const MpiLibrary& mpi;
    Handle value;
  };

 public:
  MpiTransport(const MpiLibrary& mpi, std::uintptr_t given, bool takes_gpu_memory)
      : mpi_(mpi), comm_(mpi_), takes_gpu_memory_(takes_gpu_memory) {
    if (!holds(mpi.MPI_Initialized)) fail("MPI_Init has not been called");
    if (handle(given) == handle(mpi.comm_null)) fail("comm is MPI_COMM_NULL");
    int joins_two_groups = 0;
    call(mpi.MPI_Comm_test_inter, handle(given), &joins_two_groups);
    if (joins_two_groups != 0) fail("comm is an intercommunicator; merge its groups first");
    call(mpi.MPI_Comm_dup, handle(given), &comm_.value);
    call(mpi.MPI_Comm_set_errhandler, comm_.value, handle(mpi.errors_return));
    call(mpi.MPI_Comm_rank, comm_.value, &rank_);
    call(mpi.MPI_Comm_size, comm_.value, &size_);
    meet_on_node();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int rank_on_node() const override { return rank_on_node_; }
  bool takes_gpu_memory() const override { return takes_gpu_memory_; }

  Request send(int to, int tag, const void* data, Index bytes) override {
    return begin(mpi_.MPI_Isend, data, bytes, to, tag);
  }

  Request receive(int from, int tag, void* data, Index bytes) override {
    return begin(mpi_.MPI_Irecv, data, bytes, from, tag);
  }

  bool done(Request request) override {
    Handle pending = handle(request);
    int ended = 0;
    Status status;
    call(mpi_.MPI_Test, &pending, &ended, &status);
    return ended != 0;
  }

  bool cancel(Request receive) override {
    Handle pending = handle(receive);
    Status status;
    int cancelled = 0;
    call(mpi_.MPI_Cancel, &pending);
    call(mpi_.MPI_Wait, &pending, &status);
    call(mpi_.MPI_Test_cancelled, &status, &cancelled);
    return cancelled != 0;
  }

  std::optional<Envelope> probe(int tag) override {
    int found = 0, bytes = 0;
    Status status;
    call(mpi_.MPI_Iprobe, mpi_.any_source, tag, comm_.value, &found, &status);
    if (found == 0) return std::nullopt;
    call(mpi_.MPI_Get_count, &status, handle(mpi_.byte), &bytes);
    return Envelope{status.fields.at(mpi_.source_position), bytes};
  }

 private:
  template <class... Arguments>
  void call(MpiLibrary::Function function, Arguments... arguments) const {
    // MPI itself would abort.
    if (holds(mpi_.MPI_Finalized)) fail("MPI_Finalize has been called");
    const int code = unchecked(function, arguments...);
    if (code == 0) return;
    std::array<char, 4096> text{};
    int length = 0;
    unchecked(mpi_.MPI_Error_string, code, text.data(), &length);
    fail<Error>(function.name, " failed: ", text.data());
  }

  template <class Data>
  Request begin(MpiLibrary::Function function, Data* data, Index bytes, int other, int tag) {
    if (bytes > std::numeric_limits<int>::max()) {
      fail<Error>("a message of ", bytes, " bytes is too long for ", function.name);
    }
    Handle request{};
    call(function, data, static_cast<int>(bytes), handle(mpi_.byte), other, tag, comm_.value,
         &request);
    return request_of(request);
  }

  void meet_on_node() {
    OwnComm node(mpi_);
    call(mpi_.MPI_Comm_split_type, comm_.value, mpi_.comm_type_shared, rank_,
         handle(mpi_.info_null), &node.value);
    int neighbours = 0;
    call(mpi_.MPI_Comm_rank, node.value, &rank_on_node_);
    call(mpi_.MPI_Comm_size, node.value, &neighbours);
    const Cores mine = allowed_cores();
    std::vector<Cores> all(neighbours);
    const int bytes = sizeof mine;
    call(mpi_.MPI_Allgather, &mine, bytes, handle(mpi_.byte), all.data(), bytes, handle(mpi_.byte),
         node.value);
    take_share_of_cores(mine, all);
  }

  MpiLibrary mpi_;
  OwnComm comm_;
  bool takes_gpu_memory_;
  int rank_ = 0;
  int size_ = 0;
  int rank_on_node_ = 0;
};

std::string stated_cuda_awareness() {
  const char* const variable = std::getenv("SPARSA_MPI_CUDA_AWARE");
  return variable != nullptr ? variable : "";
}

}  // namespace

std::unique_ptr<Transport> mpi_transport(const MpiLibrary& mpi, std::uintptr_t comm) {
  // MPIX_Query_cuda_support may tell only how an MPI was built, and a wrong yes is a crash.
  const bool aware = stated_cuda_awareness() == "1";
  if (mpi.handles_are_pointers) return std::make_unique<MpiTransport<void*>>(mpi, comm, aware);
  return std::make_unique<MpiTransport<int>>(mpi, comm, aware);
}

mpi::Ranks mpi_ranks(const MpiLibrary& mpi, std::uintptr_t comm) {
  mpi::Ranks ranks(mpi_transport(mpi, comm));
  const std::string stated = stated_cuda_awareness();
  ranks.together([&] {
    if (stated.empty() || stated == "0" || stated == "1") return;
    fail("SPARSA_MPI_CUDA_AWARE is \"", stated, "\"; it must be 0 or 1");
  });
  return ranks;
}

}  // namespace sparsa::detail
