-- Decodes a save code that may be surrounded by other text: quotes, a sentence, a URL or comment lines.
--
-- The rules are those of `extract.rs` and `codec/pasted.rs` in `savestone-code`, except that percent escapes are not
-- decoded. The whole text is tried first, then the text without its comments and the punctuation around words, and
-- then each word (a "candidate"). Text that is one typo away from a valid code (its "repair") is always an error.
--
-- A "delimiter" is punctuation that none of the schema's alphabets contains. A "label" such as `2/3-` starts each line
-- of a long code. `codePoints` is the shared input buffer, and `data` is the compiled schema.

--- A shorter word is not tried as a code.
MIN_WORD_LENGTH = 6
--- A shorter word that fails to decode is prose, even if its check digits match by chance.
MIN_REJECTED_CODE_LENGTH = 10

-- The offsets in `inputCopies` of three versions of the input. In the last two, the omitted characters are spaces.
ORIGINAL_INPUT = 0
UNWRAPPED_INPUT = 100000
LABELLED_INPUT = 200000
inputCopies = newIntegerArray()
inputLength = 0
--- The number of characters in the words of the labelled input.
labelledLength = 0
isUrlInput = false

-- The candidate whose result `decodeCandidates` returns: a range of one version of the input.
chosenInput = 0
chosenStart = 0
chosenLength = 0
--- The number of characters in its words, or 0 if no candidate has been chosen.
chosenWordLength = 0
--- The number of different codes among the candidates so far, and the fingerprint of the first, or 0 if it is invalid.
foundCodeCount = 0
foundFingerprint = 0

--- Returns whether an alphabet in the list at `address` in `data` contains `character`.
---@param address integer
---@param character integer
---@return boolean
function isInAnyAlphabet(address, character)
  for index = 1, data[address] do
    if getDigit(data[address + index], character) >= 0 then
      return true
    end
  end
  return false
end

---@param codePoint integer
---@return boolean
function isDelimiter(codePoint)
  local character = toHalfWidth(codePoint)
  if character >= 128 then
    -- Guillemets, curly quotes, the ellipsis, CJK commas, full stops and brackets, and the letters of Chinese, Japanese
    -- and Korean, which may adjoin a code without a space.
    return character == 0xab or character == 0xbb or isInRange(character, 0x2018, 0x201f) or character == 0x2026
      or isInRange(character, 0x3001, 0x3002) or isInRange(character, 0x3008, 0x3011)
      or isInRange(character, 0x3041, 0x30fa) or isInRange(character, 0x4e00, 0x9fff) or isInRange(character, 0xac00, 0xd7a3)
  elseif not isInRange(character, 33, 126) or character == ASCII_DASH or isInRange(character, ASCII_ZERO, ASCII_NINE)
    or isInRange(character, ASCII_UPPER_A, ASCII_UPPER_Z) or isInRange(character, ASCII_LOWER_A, ASCII_LOWER_Z) then
    return false
  elseif HAS_CLASSIC and (getDigit(CLASSIC_DIGITS, character) >= 0 or isInAnyAlphabet(CLASSIC_SETS, character)) then
    return false
  end
  return not isInAnyAlphabet(ALPHABETS, character)
end

--- Returns character `index` of the unwrapped input, or a space if `index` is outside it.
---@param index integer
---@return integer
function getUnwrapped(index)
  if isInRange(index, 0, inputLength - 1) then
    return inputCopies[UNWRAPPED_INPUT + index]
  end
  return ASCII_SPACE
end

--- Returns whether a comment starts at `index`. If a code can contain `#`, a blank must follow the run of them.
---@param index integer
---@return boolean
function startsComment(index)
  if getUnwrapped(index) ~= ASCII_NUMBER_SIGN then
    return false
  end
  while getUnwrapped(index) == ASCII_NUMBER_SIGN do
    index = index + 1
  end
  return isDelimiter(ASCII_NUMBER_SIGN) or isBlank(getUnwrapped(index))
end

--- Copies `codePoints` to `inputCopies`, and sets `isUrlInput`. In the unwrapped version, it blanks comment lines and
--- the delimiters at either end of each word. Returns the number of characters that this changes.
---@return integer
function copyAndUnwrapInput()
  local isLineStart = true
  local isInComment = false
  local changedCount = 0
  inputLength = codePointCount
  isUrlInput = false
  for index = 0, inputLength - 1 do
    inputCopies[ORIGINAL_INPUT + index] = codePoints[index]
    inputCopies[UNWRAPPED_INPUT + index] = codePoints[index]
    inputCopies[LABELLED_INPUT + index] = ASCII_SPACE
    isUrlInput = isUrlInput or (getUnwrapped(index - 2) == ASCII_COLON and getUnwrapped(index - 1) == ASCII_SLASH
      and codePoints[index] == ASCII_SLASH)
  end
  for index = 0, inputLength - 1 do
    local isLineBreak = codePoints[index] == ASCII_LINE_FEED or codePoints[index] == ASCII_CARRIAGE_RETURN
    isInComment = not isLineBreak and (isInComment or (isLineStart and startsComment(index)))
    isLineStart = isLineBreak or (isLineStart and isBlank(codePoints[index]))
    if isInComment or (isBlank(getUnwrapped(index - 1)) and isDelimiter(codePoints[index])) then
      inputCopies[UNWRAPPED_INPUT + index] = ASCII_SPACE
    end
  end
  for index = inputLength - 1, 0, -1 do
    if isBlank(getUnwrapped(index + 1)) and isDelimiter(getUnwrapped(index)) then
      inputCopies[UNWRAPPED_INPUT + index] = ASCII_SPACE
    end
    changedCount = changedCount + boolToInt(getUnwrapped(index) ~= codePoints[index])
  end
  return changedCount
end

--- Calls `decodeWholeInput` for a range of the version of the input at `inputOffset`. Overwrites `codePoints`.
---@param inputOffset integer
---@param start integer
---@param length integer
---@param triesClassic boolean
---@return integer
function decodeRange(inputOffset, start, length, triesClassic)
  codePointCount = length
  for index = 0, length - 1 do
    codePoints[index] = inputCopies[inputOffset + start + index]
  end
  local value = decodeWholeInput(triesClassic)
  if typoPosition > 0 then
    typoPosition = typoPosition + start
    firstMessageArgument = I2S(typoPosition)
  end
  return value
end

--- Returns the length of the label at `start` of the unwrapped input, or 0 if there is none.
---@param start integer
---@return integer
function measureLabel(start)
  for width = 1, 3 do
    local isLabel = getUnwrapped(start + width) == ASCII_SLASH and isDash(getUnwrapped(start + 2 * width + 1))
    for index = 0, 2 do
      isLabel = isLabel and (index >= width or (isInRange(getUnwrapped(start + index), ASCII_ZERO, ASCII_NINE)
        and isInRange(getUnwrapped(start + width + 1 + index), ASCII_ZERO, ASCII_NINE)))
    end
    if isLabel then
      return 2 * width + 2
    end
  end
  return 0
end

--- Decodes a candidate, and chooses it if it is the first code, or if it is the longest word of a URL that has none.
---@param inputOffset integer
---@param start integer
---@param length integer
---@param wordLength integer
function tryCandidate(inputOffset, start, length, wordLength)
  local savedHeapEnd = heapEnd
  local isChosen = foundCodeCount == 0 and isUrlInput and wordLength > chosenWordLength
  local fingerprint = 0
  decodeRange(inputOffset, start, length, isUrlInput)
  heapEnd = savedHeapEnd
  if errorCode == 0 then
    fingerprint = computeFingerprint()
  end
  -- The errors from MISSING_PART upwards imply that the check digits match.
  local isRejectedCode = wordLength >= MIN_REJECTED_CODE_LENGTH and (formattedLineCount > 0 or errorCode >= MISSING_PART)
  if (errorCode == 0 or isRejectedCode) and (fingerprint == 0 or fingerprint ~= foundFingerprint) then
    isChosen = true
    foundCodeCount = foundCodeCount + 1
    foundFingerprint = fingerprint
  end
  if isChosen then
    chosenInput = inputOffset
    chosenStart = start
    chosenLength = length
    chosenWordLength = wordLength
  end
end

--- Tries the word at `start` of the unwrapped input, or adds it to the labelled input. Returns its length.
---@param start integer
---@return integer
function processWord(start)
  local labelLength = measureLabel(start)
  local length = labelLength
  while not (isBlank(getUnwrapped(start + length)) or isDelimiter(getUnwrapped(start + length))) do
    length = length + 1
  end
  if labelLength > 0 then
    labelledLength = labelledLength + length
    for index = start, start + length - 1 do
      inputCopies[LABELLED_INPUT + index] = getUnwrapped(index)
    end
  elseif length >= MIN_WORD_LENGTH then
    tryCandidate(UNWRAPPED_INPUT, start, length, length)
  end
  return length
end

--- Tries each word of the unwrapped input, and then all words with a label together. Returns the result of the chosen
--- candidate, or else that of the entire unwrapped input. Records MULTIPLE_CODES if different candidates are codes.
---@return integer
function decodeCandidates()
  local start = 0
  labelledLength = 0
  chosenWordLength = 0
  foundCodeCount = 0
  foundFingerprint = 0
  while start < inputLength do
    start = start + processWord(start) + 1
  end
  if labelledLength > 0 then
    tryCandidate(LABELLED_INPUT, 0, inputLength, labelledLength)
  end
  if foundCodeCount > 1 then
    errorCode = MULTIPLE_CODES
    typoPosition = 0
    formattedLineCount = 0
    return 0
  elseif chosenWordLength > 0 then
    return decodeRange(chosenInput, chosenStart, chosenLength, isUrlInput)
  end
  return decodeRange(UNWRAPPED_INPUT, 0, inputLength, true)
end

--- Decodes the one code in `codePoints`, which it overwrites. The results are those of `decodeWholeInput`.
---@return integer
function decodeInput()
  local value = decodeWholeInput(true)
  if errorCode == 0 or codePointCount > MAX_INPUT_LENGTH then
    return value
  end
  local hasRepair = formattedLineCount > 0
  local hasTwoRepairs = hasAmbiguousRepair
  local changedCount = copyAndUnwrapInput()
  if changedCount > 0 then
    value = decodeRange(UNWRAPPED_INPUT, 0, inputLength, true)
    -- If a digit in place of the one blanked character also gives a valid code, that character is a typo.
    if errorCode == 0 and not (changedCount == 1 and hasTwoRepairs) then
      return value
    elseif errorCode == 0 or hasRepair then
      return decodeRange(ORIGINAL_INPUT, 0, inputLength, true)
    end
  end
  if formattedLineCount > 0 then
    return 0
  end
  return decodeCandidates()
end
