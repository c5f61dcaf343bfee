"""The Fortran module. It is Fortran 2018, which passes an absent argument as NULL."""

from collections import Counter

from api import NOTICE, Item, Type, by_name, prefixed, wrapped

LONGEST_NAME = 63
PRIMITIVES = {
    "char": "character(kind=c_char)",
    "double": "real(c_double)",
    "float": "real(c_float)",
    "int32_t": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "uint32_t": "integer(c_int32_t)",
    "uint64_t": "integer(c_int64_t)",
}
ZEROS = {
    "character(kind=c_char)": "c_null_char",
    "type(c_ptr)": "c_null_ptr",
    "type(c_funptr)": "c_null_funptr",
}

OPENING = """\
!
! In Fortran a handle is a type(c_ptr), and a struct starts cleared, with its struct_size set. Leave
! an argument out to pass NULL. End the text that you pass with c_null_char, and read the library's
! with sparsa_text.
module sparsa
  use, intrinsic :: iso_c_binding
  implicit none
  private :: sparsa_text_in, sparsa_text_at

  !> The text in a field, or at a pointer, as a string.
  interface sparsa_text
    module procedure sparsa_text_in, sparsa_text_at
  end interface
"""
CLOSING = """
contains

  function sparsa_text_in(field) result(text)
    character(kind=c_char), intent(in) :: field(*)
    character(:), allocatable :: text
    integer :: length
    length = 0
    do while (field(length + 1) /= c_null_char)
      length = length + 1
    end do
    allocate (character(length) :: text)
    if (length > 0) text = transfer(field(:length), text)
  end function

  function sparsa_text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer, contiguous :: field(:)
    text = ""
    if (.not. c_associated(address)) return
    call c_f_pointer(address, field, [huge(0)])
    text = sparsa_text_in(field)
  end function

end module
"""


def check_names(names: list[str]) -> None:
    """Fortran ignores case, and has one scope for a module's constants, types and procedures."""
    uses = Counter(name.lower() for name in names)
    if clashing := [name for name in names if uses[name.lower()] > 1]:
        raise ValueError(f"these are one name in Fortran: {', '.join(clashing)}")
    if long := [name for name in names if len(name) > LONGEST_NAME]:
        raise ValueError(f"these are too long for Fortran: {', '.join(long)}")


class Writer:
    def __init__(self, api: Item) -> None:
        self.types = dict(PRIMITIVES)
        self.types |= {enum["name"]: PRIMITIVES[enum["type"]] for enum in api["enums"]}
        self.types |= {name: f"type({name})" for name in by_name(api["structs"])}
        self.types |= {name: "type(c_funptr)" for name in by_name(api["callbacks"])}

    def value_type(self, type: Type) -> str:
        return "type(c_ptr)" if type.pointers else self.types[type.base]

    def component(self, field: Item, size: int) -> str:
        type = Type(field["type"])
        declared = self.value_type(type)
        zero = ZEROS.get(declared, f"{type.base}()" if declared.startswith("type") else "0")
        shape = f"({type.length})" if type.length else ""
        start = size if field["name"] == "struct_size" else zero
        return f"    {declared} :: {field['name']}{shape} = {start}"

    def argument(self, parameter: Item, optional: bool) -> str:
        type = Type(parameter["type"])
        is_opaque = type.pointers == 1 and type.base not in self.types
        if not type.pointers or is_opaque:
            return f"{self.value_type(type)}, value :: {parameter['name']}"
        pointee = "type(c_ptr)" if type.pointers > 1 else self.types[type.base]
        # From intent(in), gfortran would conclude that what an argument points to is unchanged too.
        if not type.const[-2]:
            pointee += ", intent(inout)"
        elif type.base in PRIMITIVES and type.pointers == 1:
            pointee += ", intent(in)"
        shape = "(*)" * ("list" in parameter)
        return f"{pointee}{', optional' * optional} :: {parameter['name']}{shape}"

    def procedure(self, item: Item, is_callback: bool) -> list[str]:
        name, parameters = item["name"], item["parameters"]
        check_names([name, *by_name(parameters)])
        kind = "subroutine" if item["returns"] == "void" else "function"
        lines = ["", *prefixed("    !> ", item["comment"])]
        lines += wrapped(f"    {kind} {name}(", list(by_name(parameters)), ") bind(C)", " &")
        lines.append("      import")
        lines += ["      " + self.argument(each, not is_callback) for each in parameters]
        if kind == "function":
            lines.append(f"      {self.value_type(Type(item['returns']))} :: {name}")
        return [*lines, f"    end {kind}"]


def write(api: Item) -> str:
    constants = [each for enum in api["enums"] for each in enum["values"]]
    declared = [*constants, *api["structs"], *api["callbacks"], *api["functions"]]
    check_names([*by_name(declared), "sparsa_text", "sparsa_text_in", "sparsa_text_at"])
    writer = Writer(api)
    lines = [f"! {NOTICE}", "!", *prefixed("! ", api["comment"]), *OPENING.splitlines()]
    for enum in api["enums"]:
        lines += ["", *prefixed("  ! ", f"{enum['name']}. {enum['comment']}".strip(". "))]
        for each in enum["values"]:
            lines += prefixed("  !> ", each["comment"])
            lines.append(
                f"  {writer.types[enum['name']]}, parameter :: {each['name']} = {each['value']}"
            )
    for struct in api["structs"]:
        check_names(list(by_name(struct["fields"])))
        lines += ["", *prefixed("  !> ", struct["comment"]), f"  type, bind(C) :: {struct['name']}"]
        for field in struct["fields"]:
            lines += prefixed("    !> ", field["comment"])
            lines.append(writer.component(field, struct["size"]))
        lines.append("  end type")
    for opening, kind in (("abstract interface", "callbacks"), ("interface", "functions")):
        lines += ["", "  " + opening]
        for item in api[kind]:
            lines += writer.procedure(item, kind == "callbacks")
        lines += ["", "  end interface"]
    return "\n".join(lines) + "\n" + CLOSING
