# cffi and LuaJIT read sparsa.h with its preprocessor lines removed, so what is left must be C99.
cmake_minimum_required(VERSION 3.22)

file(READ ${SOURCE_DIR}/include/sparsa/sparsa.h header)
string(REGEX REPLACE "\n#[^\n]*" "" declarations "${header}")
file(WRITE ${BINARY_DIR}/tests/plain_header.c "#include <stdint.h>\n${declarations}")
execute_process(COMMAND ${C_COMPILER} -std=c99 -pedantic-errors -Wstrict-prototypes -Wpadded -Werror
                        -fsyntax-only ${BINARY_DIR}/tests/plain_header.c COMMAND_ERROR_IS_FATAL ANY)
