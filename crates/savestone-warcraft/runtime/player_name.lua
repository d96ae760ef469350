-- The name of the player whose code is being encoded or decoded. A code is valid only for that name.
--
-- A code is the text that a player types to restore saved progress. Each save or load starts with
-- `setCurrentName`, and `appendNameToHash` then adds the name to the BLAKE3 input of the code's
-- authentication tag or of the save directory's name. `codePoints` is the shared buffer that
-- `appendCodePoints` decodes UTF-8 into. To "record" an error is to set `errorCode`.

--- The code points of the name, without leading or trailing white space.
nameCodePoints = newIntegerArray()
nameLength = 0

--- Sets the current name. Overwrites `codePoints`. Records BAD_NAME if `name` has a character that cannot be decoded.
---@param name string
function setCurrentName(name)
  codePointCount = 0
  appendCodePoints(name)
  nameLength = 0
  local copiedCount = 0
  for index = 0, codePointCount - 1 do
    if codePoints[index] == REPLACEMENT_CHARACTER then
      setError(BAD_NAME, "")
    end
    if copiedCount > 0 or not isWhiteSpace(codePoints[index]) then
      nameCodePoints[copiedCount] = codePoints[index]
      copiedCount = copiedCount + 1
    end
    if not isWhiteSpace(codePoints[index]) then
      nameLength = copiedCount
    end
  end
end

--- Appends to the hash input a zero byte, the name's byte length as a little-endian u32, and the name in UTF-8.
function appendNameToHash()
  local byteCount = 0
  for index = 0, nameLength - 1 do
    byteCount = byteCount + getUtf8Length(nameCodePoints[index])
  end
  appendHashByte(0)
  appendHashByte(getRemainder(byteCount, 256))
  appendHashByte(byteCount // 256)
  appendHashByte(0)
  appendHashByte(0)
  for index = 0, nameLength - 1 do
    for byteIndex = 0, getUtf8Length(nameCodePoints[index]) - 1 do
      appendHashByte(getUtf8Byte(nameCodePoints[index], byteIndex))
    end
  end
end
