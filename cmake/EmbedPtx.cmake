# A script: writes SOURCE, which defines CONSTANT, declared in HEADER, as the text of the file PTX.
file(READ ${PTX} bytes HEX)
string(REPEAT "." 32 line)
string(REGEX REPLACE "${line}" "\\0\n" bytes "${bytes}")
# Characters, since C99 promises only short string literals.
string(REGEX REPLACE "[0-9a-f][0-9a-f]" "'\\\\x\\0'," bytes "${bytes}")
file(WRITE ${SOURCE} "#include <${HEADER}>\nconst char ${CONSTANT}[] = {\n${bytes}0};\n")
