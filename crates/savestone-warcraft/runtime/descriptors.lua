-- Reads the type, version and alphabet descriptors in `data`. `layout.lua` defines their fields.
--
-- A schema declares the fields of a save code, the text that a player types to restore progress. The
-- generator compiles it to two arrays: `data` (integers) and `texts` (strings). A "descriptor" is a
-- fixed-length record in `data`, an "address" is an index into `data`, and constants such as KIND are offsets
-- in a record. A "version" is one release of the schema, an "alphabet" maps a code's characters to digits,
-- and a "choice" is one name from a fixed list. To "record" an error is to set `errorCode`.

--- Returns the address of child type `index`, from 0: a field, a variant's payload, or the element type.
---@param typeAddress integer
---@param index integer
---@return integer
function getChildType(typeAddress, index)
  return data[data[typeAddress + CHILD_TYPES] + index]
end

--- Returns whether the type is a number, a flag, a choice or a character.
---@param typeAddress integer
---@return boolean
function isScalar(typeAddress)
  return isInRange(data[typeAddress + KIND], NUMBER, CHARACTER)
end

--- Records a DOES_NOT_FIT error that names the type's field path.
---@param typeAddress integer
function reportRangeError(typeAddress)
  setError(DOES_NOT_FIT, texts[data[typeAddress + PATH]])
end

--- Returns the field at offset `field` of the descriptor of `version`. Versions are numbered from 1.
---@param version integer
---@param field integer
---@return integer
function getVersionField(version, field)
  return data[VERSIONS + (version - 1) * VERSION_LENGTH + field]
end

--- Returns the digit of the code point `character` in `alphabet`, or -1 if the alphabet does not contain it.
---@param alphabet integer
---@param character integer
---@return integer
function getDigit(alphabet, character)
  if character >= 128 then
    return -1
  end
  return data[alphabet + DIGIT_TABLE + character]
end

--- Returns the index of `target` among the `count` integers at `address` in `data`, or -1.
---@param address integer
---@param count integer
---@param target integer
---@return integer
function findIndex(address, count, target)
  for index = 0, count - 1 do
    if data[address + index] == target then
      return index
    end
  end
  return -1
end

--- Returns the index of `name` among the `count` strings from `texts[start]`, or -1.
--- Empty strings are compared by length, because JASS distinguishes a null string from "".
---@param start integer
---@param count integer
---@param name string
---@return integer
function findNameIndex(start, count, name)
  for index = 0, count - 1 do
    if texts[start + index] == name or (#name == 0 and #texts[start + index] == 0) then
      return index
    end
  end
  return -1
end
