! What the example leaves untried of the Fortran module. It must be compiled with optimisation.
module callbacks
  use sparsa
  implicit none
contains
  integer(c_int32_t) function doubled(context, x, y) bind(C)
    type(c_ptr), value :: context
    type(sparsa_view) :: x, y
    if (c_associated(context)) error stop "the context is not the one given"
    doubled = sparsa_copy(x, y)
    if (doubled == SPARSA_OK) doubled = sparsa_scal(sparsa_scalar(2), y)
  end function
end module

program fortran_module
  use callbacks
  implicit none
  call check_output_through_view()
  call check_callback()
  call check_lists()

contains

  subroutine check_output_through_view()
    real(c_double), target :: x(2)
    type(sparsa_view) :: view
    x = 1
    view = sparsa_view(data=c_loc(x), dtype=SPARSA_FLOAT64, rows=2, cols=1, row_stride=1)
    if (sparsa_scal(sparsa_scalar(3), view) /= SPARSA_OK) error stop "sparsa_scal failed"
    if (nint(sum(x)) /= 6) error stop "the compiler took x to be unchanged"
  end subroutine

  subroutine check_callback()
    procedure(sparsa_operator_function), pointer :: function
    real(c_double), target :: x(1), y(1)
    type(sparsa_view) :: from, to
    type(c_ptr) :: a
    function => doubled
    x = 4
    from = sparsa_view(data=c_loc(x), dtype=SPARSA_FLOAT64, rows=1, cols=1, row_stride=1, col_stride=1)
    to = from
    to%data = c_loc(y)
    if (sparsa_operator_create(1_c_int64_t, SPARSA_FLOAT64, SPARSA_CPU, 1, c_funloc(function), &
                               c_null_ptr, a) /= SPARSA_OK) error stop "no operator"
    if (sparsa_operator_apply(a, from, to) /= SPARSA_OK) error stop "the operator failed"
    if (nint(y(1)) /= 8) error stop "the operator gave a wrong answer"
    if (sparsa_operator_free(a) /= SPARSA_OK) error stop "the operator was not freed"
  end subroutine

  subroutine check_lists()
    integer(c_int32_t) :: devices(2)
    integer(c_int64_t) :: count
    type(sparsa_device_info) :: info
    devices = -1
    if (sparsa_devices(devices, 2_c_int64_t, count) /= SPARSA_OK) error stop "no devices"
    if (sparsa_device_describe(devices(1), info) /= SPARSA_OK) error stop "no description"
    if (sparsa_text(info%name) /= "cpu") error stop "the first device is not the CPU"
    if (info%struct_size /= c_sizeof(info)) error stop "struct_size is not the size"
  end subroutine

end program
