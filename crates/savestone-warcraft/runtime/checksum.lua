-- The checksum that detects and locates typos in one line ("Lines and the guard" in docs/code-format.md).
--
-- A line ends in 2 to 4 check digits, chosen so that as many weighted sums of its digits are zero. The arithmetic is
-- in GF(32) for radix 32, and modulo the radix otherwise. A `sums` integer packs all sums, one in each byte, with
-- sum 0 in the lowest. Call `configureChecksum` before the functions that compute sums.
--
-- A save code is text that a player types, in one or more lines. `format.lua` uses this file to append the
-- check digits, and `lines.lua` to verify and repair a line. A "digit" is a character's index in the code's
-- alphabet, whose size is the radix. "Body digits" are those before the check digits. Each line of a
-- multi-line code is a "part", with a "label" such as `2/3` (`partNumber`/`partCount`).

--- The powers of the generator of GF(32). They are stored twice, so that a sum of logarithms needs no reduction.
gf32Powers = newIntegerArray(62)
gf32Logarithms = newIntegerArray(32)

-- The parameters of the current line. Its length includes the check digits.
checksumRadix = 0
checksumLineLength = 0
--- 0 if no valid line has `checksumLineLength` digits.
checkDigitCount = 0

--- Fills the tables of GF(32), whose reducing polynomial is x^5 + x^2 + 1 (37).
function setUpChecksum()
  local power = 1
  for exponent = 0, 30 do
    gf32Powers[exponent] = power
    gf32Powers[exponent + 31] = power
    gf32Logarithms[power] = exponent
    power = 2 * power ~ 37 * boolToInt(power >= 16)
  end
end

---@param left integer
---@param right integer
---@return integer
function multiplyGf32(left, right)
  if left == 0 or right == 0 then
    return 0
  end
  return gf32Powers[gf32Logarithms[left] + gf32Logarithms[right]]
end

--- Returns the number of check digits that follow `digitCount` body digits in a line.
---@param radix integer
---@param digitCount integer
---@return integer
function countCheckDigits(radix, digitCount)
  if radix ~= 32 then
    return 2
  end
  return 3 + boolToInt(digitCount > 31)
end

--- Sets the parameters for a line of `length` digits, including its check digits.
---@param radix integer
---@param length integer
function configureChecksum(radix, length)
  checksumRadix = radix
  checksumLineLength = length
  checkDigitCount = 0
  for count = 2, 4 do
    if length > count and length <= 1025 and countCheckDigits(radix, length - count) == count then
      checkDigitCount = count
    end
  end
end

--- Returns the contribution of the line's length and label to the sums. An unlabelled line is part 0 of 0.
---@param partNumber integer
---@param partCount integer
---@return integer
function getInitialSums(partNumber, partCount)
  local sums = getRemainder(checksumLineLength + partCount, checksumRadix)
    + 256 * getRemainder(partNumber + checksumLineLength // checksumRadix, checksumRadix)
  return sums + 65536 * (getRemainder(partCount, 32) * boolToInt(checkDigitCount > 2)
    + 256 * getRemainder(partNumber // 32, 32) * boolToInt(checkDigitCount > 3))
end

--- Returns sum `index`, from 0 to 3, of the packed `sums`.
---@param sums integer
---@param index integer
---@return integer
function getSum(sums, index)
  for byte = 1, 3 do
    if byte <= index then
      sums = sums // 256
    end
  end
  return sums & 255
end

--- Adds two packed sets of sums, element by element.
---@param left integer
---@param right integer
---@return integer
function addSums(left, right)
  if checksumRadix == 32 then
    return left ~ right
  end
  return getRemainder((left + right) & 255, checksumRadix)
    + 256 * getRemainder((left + right) // 256, checksumRadix)
end

--- Returns the packed contribution to the sums of `digit` at `index` in the line.
---@param index integer
---@param digit integer
---@return integer
function getDigitSums(index, digit)
  local indexFromEnd = checksumLineLength - 1 - index
  if indexFromEnd < checkDigitCount then
    -- A check digit contributes only to sum `indexFromEnd`: the factor is 256 to that power.
    return digit * (1 + 255 * boolToInt(indexFromEnd == 1) + 65535 * boolToInt(indexFromEnd == 2)
      + 16777215 * boolToInt(indexFromEnd == 3))
  elseif checksumRadix ~= 32 then
    local weight = getRemainder(indexFromEnd, checksumRadix)
    return getRemainder((checksumRadix + 1 - weight) * digit, checksumRadix)
      + 256 * getRemainder(weight * digit, checksumRadix)
  elseif checkDigitCount == 3 then
    local linearTerm = multiplyGf32(index + 1, digit)
    return digit + 256 * linearTerm + 65536 * multiplyGf32(index + 1, linearTerm)
  end
  -- With 4 check digits, the weights derive from a point (x, y). The point numbers 0, 1 and 32 are skipped.
  local pointNumber = index + 2 + boolToInt(index >= 30)
  local x = pointNumber & 31
  local y = pointNumber // 32
  local quadraticTerm = multiplyGf32(multiplyGf32(x, x ~ y) ~ multiplyGf32(y, y) ~ x ~ y, digit)
  return multiplyGf32(1 ~ x ~ y, digit) + 256 * multiplyGf32(x, digit)
    + 65536 * multiplyGf32(y, digit) + 16777216 * quadraticTerm
end

--- Returns the digit at `index` that makes all sums zero, or -1 if there is none. `sums` covers the rest of the line.
---@param index integer
---@param sums integer
---@return integer
function solveForDigit(index, sums)
  local indexFromEnd = checksumLineLength - 1 - index
  local digit = getSum(sums, 0)
  if checksumRadix ~= 32 then
    digit = getRemainder(2 * checksumRadix - digit - getSum(sums, 1), checksumRadix)
  elseif indexFromEnd < checkDigitCount then
    digit = getSum(sums, indexFromEnd)
  elseif checkDigitCount == 4 then
    digit = digit ~ getSum(sums, 1) ~ getSum(sums, 2)
  end
  if addSums(sums, getDigitSums(index, digit)) == 0 then
    return digit
  end
  return -1
end
