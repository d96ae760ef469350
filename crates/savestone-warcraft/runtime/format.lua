-- Formats `body` as lines of text, with part labels, dashes and check digits.
--
-- `body` is the array of the `bodyLength` digits of a save code, the text that a player types to restore
-- progress; `codec.lua` calls `formatBody` once it is filled. A "part" is one line of a multi-line code, and
-- a "group" is GROUP_SIZE characters between dashes. `alphabet` is an address in `data`, the compiled schema,
-- and `data[alphabet]` is the radix. `sums` is the running line checksum of `checksum.lua`.

--- The lines of the most recently formatted code, indexed from 0.
formattedLines = newStringArray()
formattedLineCount = 0

--- Returns the character of `digit` in `alphabet`, preceded by a dash if `index` starts a group other than the first.
---@param alphabet integer
---@param index integer
---@param digit integer
---@return string
function formatDigit(alphabet, index, digit)
  local character = byteStrings[data[alphabet + CHARACTER_TABLE + digit]]
  -- The divisor is never 0, even if GROUP_SIZE is: division by zero ends a JASS thread.
  if GROUP_SIZE > 0 and index > 0 and getRemainder(index, GROUP_SIZE + boolToInt(GROUP_SIZE == 0)) == 0 then
    return "-" .. character
  end
  return character
end

--- Splits `body` evenly into the minimum number of lines that fit LINE_LENGTH, and writes them to `formattedLines`.
--- If there are several, each starts with a label such as `2/3-`.
---@param alphabet integer
function formatBody(alphabet)
  local radix = data[alphabet]
  formattedLineCount = 1
  while formattedLineCount < bodyLength do
    local maxDigitCount = (bodyLength + formattedLineCount - 1) // formattedLineCount
    local availableLength = LINE_LENGTH
      - (2 * countDecimalDigits(formattedLineCount) + 2) * boolToInt(formattedLineCount > 1)
    local dashCount = availableLength // (GROUP_SIZE + 1) * boolToInt(GROUP_SIZE > 0)
    if maxDigitCount + countCheckDigits(radix, maxDigitCount) <= availableLength - dashCount then
      break
    end
    formattedLineCount = formattedLineCount + 1
  end
  local start = 0
  for line = 0, formattedLineCount - 1 do
    local digitCount = (bodyLength + formattedLineCount - 1 - line) // formattedLineCount
    local text = ""
    configureChecksum(radix, digitCount + countCheckDigits(radix, digitCount))
    local sums = getInitialSums(0, 0)
    if formattedLineCount > 1 then
      local paddedNumber = "00" .. I2S(line + 1)
      text = SubString(paddedNumber, #paddedNumber - countDecimalDigits(formattedLineCount), #paddedNumber)
        .. "/" .. I2S(formattedLineCount) .. "-"
      sums = getInitialSums(line + 1, formattedLineCount)
    end
    for index = 0, checksumLineLength - 1 do
      -- After the body digits, each check digit is the negation of its sum. In GF(32), that is the sum itself.
      local digit = getSum(sums, checksumLineLength - 1 - index)
      if index < digitCount then
        digit = body[start + index]
        sums = addSums(sums, getDigitSums(index, digit))
      elseif radix ~= 32 then
        digit = getRemainder(radix - digit, radix)
      end
      text = text .. formatDigit(alphabet, index, digit)
    end
    formattedLines[line] = text
    start = start + digitCount
  end
end
