-- Implements `-load CODE`: collects the parts of a long code, shows typos, and passes unknown codes to the map.
--
-- A "code" is the text that encodes a player's progress in a Warcraft III map, and a "part" is one line of a long
-- code. `codePoints` is the shared input buffer, and `body` has the digits of the last decoded code. A "hook" is a
-- callback of the map. `value` is the index of a tree of saved fields in the array `heap`. To "record" an error is to
-- set `errorCode`.

--- The number of indexes that `typedParts` reserves for each player.
MAX_PARTS = 1000

--- Indexed by `playerId * MAX_PARTS + partNumber`: the parts of a code that the player has typed so far.
typedParts = newStringArray()
--- By player id: the part count of that code.
expectedPartCounts = newIntegerArray()

--- Returns whether `line` starts with `command`, in any letter case.
---@param line string
---@param command string
---@return boolean
function startsWithCommand(line, command)
  return StringCase(SubString(line, 0, #command), false) == command
end

--- Returns `text` without leading and trailing spaces.
---@param text string
---@return string
function trimSpaces(text)
  local start = 0
  local length = #text
  while start < length and SubString(text, start, start + 1) == " " do
    start = start + 1
  end
  while start < length and SubString(text, length - 1, length) == " " do
    length = length - 1
  end
  return SubString(text, start, length)
end

--- Discards the player's typed parts, and expects a code of `partCount` parts.
---@param playerId integer
---@param partCount integer
function resetTypedParts(playerId, partCount)
  expectedPartCounts[playerId] = partCount
  for partNumber = 1, partCount do
    typedParts[playerId * MAX_PARTS + partNumber] = ""
  end
end

--- Stores `line`, for which `decodeInput` has just reported MISSING_PART. If all parts are now present, it decodes
--- them and returns the value. Otherwise, or if that fails, it returns 0 and `errorCode` is set.
---@param playerId integer
---@param line string
---@return integer
function addTypedPart(playerId, line)
  local partNumber = bestPartNumber
  if expectedPartCounts[playerId] ~= bestPartCount then
    resetTypedParts(playerId, bestPartCount)
  end
  typedParts[playerId * MAX_PARTS + partNumber] = line
  for otherNumber = 1, expectedPartCounts[playerId] do
    if #typedParts[playerId * MAX_PARTS + otherNumber] == 0 then
      firstMessageArgument = I2S(otherNumber)
      return 0
    end
  end
  codePointCount = 0
  for otherNumber = 1, expectedPartCounts[playerId] do
    if codePointCount <= MAX_INPUT_LENGTH then
      appendCodePoints(typedParts[playerId * MAX_PARTS + otherNumber] .. " ")
    end
  end
  local value = decodeInput()
  typoPosition = 0
  if errorCode > 0 then
    -- Keep only this part, which may belong to a different code than the earlier ones.
    resetTypedParts(playerId, expectedPartCounts[playerId])
    typedParts[playerId * MAX_PARTS + partNumber] = line
  end
  if isInRange(errorCode, BAD_CHARACTER, MISTYPED_AT) then
    errorCode = MISTYPED
  end
  return value
end

--- Loads `value`, which is that of the code in `body`.
---@param playerId integer
---@param value integer
function loadTypedValue(playerId, value)
  -- Format the code as a slot would contain it.
  if getVersionField(decodedVersion, ALPHABET) > 0 then
    formatBody(getVersionField(decodedVersion, ALPHABET))
  elseif NEWEST_VERSION == 1 then
    encodeValue(value)
  else
    formattedLines[0] = ""
    formattedLineCount = 1
  end
  cacheNewCode()
  loadValue(playerId, value, getCodeIdentity(NEW_CODE_RECORD), 0)
end

--- Passes `code`, which has failed to decode, to the map's hook. Returns whether the hook has responded, in which case
--- `errorCode` is the outcome.
---@param playerId integer
---@param code string
---@return boolean
function offerUnknownCode(playerId, code)
  local hasUnsavedProgress = false
  if #code == 0 or not hasUnknownCodeHook() then
    return false
  elseif hasHeroBindings() then
    -- The hook may replace the heroes, so they are encoded first.
    findHeroes(playerId)
    if hasHeroProgress() then
      hasUnsavedProgress = encodeUnsavedProgress(playerId)
    end
  end
  if errorCode > 0 then
    return true
  end
  noticeCount = 0
  local result = runUnknownCodeHooks(playerId, code)
  if result == CODE_ACCEPTED then
    hasLoaded[playerId] = 1
    if hasUnsavedProgress then
      storeNewCodeInHistory()
    end
  elseif result > 0 then
    setCurrentName(playerNames[playerId])
    if errorCode == 0 then
      encodeValue(result)
    end
    if errorCode == 0 then
      showNotices(playerId)
      decodedVersion = NEWEST_VERSION
      loadTypedValue(playerId, result)
    end
  end
  return result ~= CODE_IGNORED
end

--- Shows the error of decoding `line` from `codeStart`, with the typo and its repair if they are known, and clears it.
---@param playerId integer
---@param line string
---@param codeStart integer
function showDecodeError(playerId, line, codeStart)
  if typoPosition > 0 then
    typoPosition = typoPosition + codeStart
    firstMessageArgument = I2S(typoPosition)
  end
  showMessage(playerId, errorCode)
  errorCode = 0
  if typoPosition > 0 then
    codePointCount = 0
    appendCodePoints(line)
    showTypo(playerId)
  end
  if formattedLineCount > 0 then
    showMessage(playerId, SUGGESTION)
    showFormattedCode(playerId)
  end
end

--- Loads the code or the part in `line`, which may start with the load command.
---@param playerId integer
---@param line string
function loadTypedCode(playerId, line)
  local codeStart = (#LOAD_COMMAND + 1) * boolToInt(startsWithCommand(line, LOAD_COMMAND .. " "))
  local code = SubString(line, codeStart, #line)
  codePointCount = 0
  appendCodePoints(code)
  local value = decodeInput()
  if errorCode == MISSING_PART then
    value = addTypedPart(playerId, code)
  elseif errorCode > 0 and formattedLineCount == 0 then
    -- Valid check digits do not make the code ours: a code of another system can have them by chance.
    local decodeErrorCode = errorCode
    local decodeTypoPosition = typoPosition
    errorCode = 0
    if offerUnknownCode(playerId, trimSpaces(code)) then
      return
    end
    -- A hook may have changed these by calling `Savestone.decode`.
    errorCode = decodeErrorCode
    typoPosition = decodeTypoPosition
    formattedLineCount = 0
  end
  if errorCode == 0 then
    loadTypedValue(playerId, value)
  else
    showDecodeError(playerId, line, codeStart)
  end
end
