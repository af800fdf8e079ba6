# Writes OUTPUT, a C file that defines dg_page_files with the contents of FILES.

set(type.css "text/css")
set(type.html "text/html")
set(type.js "text/javascript")
set(type.svg "image/svg+xml")

foreach(path ${FILES})
    get_filename_component(name ${path} NAME)
    get_filename_component(extension ${path} LAST_EXT)
    string(MAKE_C_IDENTIFIER ${name} array)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
    string(APPEND rows
        "    {\"${name}\", \"${type${extension}}; charset=utf-8\", ${array}, sizeof ${array}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"dashboard/page.h\"\n\n${arrays}\n"
    "const struct dg_page_file dg_page_files[] = {\n${rows}    {0},\n};\n")
