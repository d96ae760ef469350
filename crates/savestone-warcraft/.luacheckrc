-- The files are concatenated into one script, so each may use the globals that another defines at its top level.
std = "lua53"
allow_defined_top = true
max_line_length = 130
-- Warning 131 is "unused global". It is ignored for the declarations of the game's names.
files["runtime/natives.lua"] = { ignore = { "131" } }
-- It is also ignored for names that only generated code or the Rust generator uses.
ignore = { "131/setUpRuntime", "131/writeData", "131/[A-Z_]+" }
