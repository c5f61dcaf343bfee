// A public object that serves as another's preconditioner, inside that one's captured graphs.
#pragma once

#include <map>
#include <mutex>
#include <sparsa/operator.hpp>
#include <vector>

#include "operator/preconditioner.hpp"

namespace sparsa::detail {

/// Others may use and update it between two loans. Every call but `lock` needs the lock held. An
/// object that holds other operators is not a lender, since that would break the lock order.
class Lender {
 public:
  Lender() = default;
  Lender(const Lender&) = delete;
  Lender& operator=(const Lender&) = delete;
  virtual ~Lender() = default;

  virtual void lock() = 0;
  virtual void unlock() = 0;
  /// Its operator or the adjoint, with work space for this width. If nothing has changed since the
  /// same call, it only returns it.
  virtual Operator& lend(int columns, bool adjoint) = 0;
  /// It grows whenever graphs that hold the operators become invalid.
  virtual std::uint64_t generation() const = 0;

  /// The public form, which keeps `lender` alive.
  static LinearOperator as_operator(const std::shared_ptr<Lender>& lender, LinearOperator plain);
  /// Null unless it came from `as_operator`.
  static const std::shared_ptr<Lender>& behind(const LinearOperator& given) {
    return given.lender_;
  }
};

/// The lenders in one preconditioner's tree.
class Loans {
 public:
  /// While it lives, no one else can use or change them.
  class Lease {
   public:
    Lease(Loans& loans, int columns);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { loans_.leased_ = false; }

    /// A graph that was captured under another generation is invalid.
    std::uint64_t generation() const { return generation_; }

   private:
    Loans& loans_;
    std::vector<std::unique_lock<Lender>> locks_;
    std::uint64_t generation_ = 0;
  };

  /// For an operator that has a lender. This outlives the result, which is capturable only under a
  /// lease.
  std::unique_ptr<Preconditioner> borrow(const LinearOperator& given);
  bool empty() const { return loans_.empty(); }
  void clear() { loans_.clear(); }

 private:
  struct Loan {
    bool with_adjoint = false;
    bool capturable = false;
  };
  class Borrowed;

  /// In the order of their addresses, so that two borrowers cannot wait for each other.
  std::map<std::shared_ptr<Lender>, Loan> loans_;
  bool leased_ = false;
};

}  // namespace sparsa::detail
