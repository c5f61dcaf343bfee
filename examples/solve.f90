! Assembles a 1-D Poisson matrix with indices from 1, multiplies, solves, and handles an error.
!     gfortran PREFIX/share/sparsa/sparsa.f90 solve.f90 -L PREFIX/lib -lsparsa
program solve
  use, intrinsic :: iso_c_binding
  use sparsa
  implicit none

  integer(c_int64_t), parameter :: n = 5
  ! The library reaches an array through a view, so the array must be a target.
  integer(c_int32_t), target :: offsets(n + 1), columns(3*n)
  real(c_double), target :: values(3*n), x(n), b(n)
  type(c_ptr) :: a = c_null_ptr, options = c_null_ptr, solver = c_null_ptr
  type(sparsa_report) :: report
  integer(c_int32_t) :: i, j, nnz, status

  nnz = 0
  offsets(1) = 1
  do i = 1, n
    do j = max(i - 1, 1), min(i + 1, int(n))
      nnz = nnz + 1
      columns(nnz) = j
      values(nnz) = merge(2, -1, i == j)
    end do
    offsets(i + 1) = nnz + 1
  end do
  call check(sparsa_csr_create(n, n, reals(values(:nnz)), indices(columns(:nnz)), &
                               indices(offsets), index_base=1, result=a))

  x = [1, 2, 3, 4, 5]
  call check(sparsa_csr_spmv(sparsa_scalar(1), a, reals(x), sparsa_scalar(0), reals(b), &
                             SPARSA_OP_NONE, SPARSA_ALGORITHM_AUTO))
  print "(a, *(f9.6))", "b =", b

  call check(sparsa_solver_options_create(options))
  call check(sparsa_solver_options_set(options, "device"//c_null_char, "auto"//c_null_char))
  call check(sparsa_solver_options_set(options, "rtol"//c_null_char, "1e-10"//c_null_char))
  call check(sparsa_solver_create(a, options, solver))
  x = 0
  call check(sparsa_solver_solve(solver, reals(b), reals(x), report=report))
  print "(a)", sparsa_text(report%message), "device = "//sparsa_text(report%device)
  print "(a, *(f9.6))", "x =", x

  ! A right-hand side that is too short.
  status = sparsa_solver_solve(solver, reals(b(2:)), reals(x))
  if (status /= SPARSA_OK) print "(a, i0, 2a)", "error ", status, ": ", message()

  call check(sparsa_solver_free(solver))
  call check(sparsa_solver_options_free(options))
  call check(sparsa_csr_free(a))

contains

  function message()
    character(:), allocatable :: message
    message = sparsa_text(sparsa_error_message())
  end function

  subroutine check(outcome)
    integer(c_int32_t), intent(in) :: outcome
    if (outcome /= SPARSA_OK) error stop message()
  end subroutine

  type(sparsa_view) function vector(data, dtype, length)
    type(c_ptr), intent(in) :: data
    integer(c_int32_t), intent(in) :: dtype, length
    vector = sparsa_view(data=data, dtype=dtype, device=SPARSA_CPU, rows=length, cols=1, &
                         row_stride=1, col_stride=1)
  end function

  ! A contiguous pointer takes no copy of its array, which would leave the view dangling.
  type(sparsa_view) function reals(array)
    real(c_double), pointer, contiguous, intent(in) :: array(:)
    reals = vector(c_loc(array), SPARSA_FLOAT64, size(array))
  end function

  type(sparsa_view) function indices(array)
    integer(c_int32_t), pointer, contiguous, intent(in) :: array(:)
    indices = vector(c_loc(array), SPARSA_INT32, size(array))
  end function

end program
