-- The start of a Lua script: constructors for the runtime's global arrays, and a replacement for `SubString`.
--
-- As in JASS, an unset element reads as 0, "" or nil. JASS scripts omit this file: the compiler recognizes the
-- constructors by name.
--
-- The runtime (`runtime/*.lua`) is the save system that is pasted into a Warcraft III map, either as Lua or
-- compiled to JASS, the game's other script language. A "native" is a built-in function of the game.

--- Returns an empty table whose missing keys read as `default`.
---@param default any
---@return table
local function newArrayWithDefault(default)
  return setmetatable({}, { __index = function() return default end })
end

--- In JASS, an array with a `_length` is a segment of a native integer array if the script can declare one. Other
--- arrays are stored in the slower hashtable. Lua ignores `_length`.
---@param _length integer?
---@return integer[]
function newIntegerArray(_length)
  return newArrayWithDefault(0)
end

---@return string[]
function newStringArray()
  return newArrayWithDefault("")
end

---@return unit[]
function newUnitArray()
  return {}
end

--- Returns the bytes of `text` from offset `from` up to but excluding `to`. It shadows the native within the runtime,
--- because the native adds each result to a string table that is never freed.
---@param text string
---@param from integer
---@param to integer
---@return string
function SubString(text, from, to)
  return string.sub(text, from + 1, to)
end
