-- Integer helpers that give the same results in Lua and JASS.
--
-- Integers have 32 bits and wrap on overflow. Division truncates in JASS and floors in Lua, so no operand of `//`
-- may be negative anywhere in the runtime.
--
-- The save system runs in Warcraft III, as Lua or compiled to JASS, the game's other script language, which
-- has no unsigned integers or shifts. `I2S` is the game's conversion of an integer to a string.

SIGN_BIT = 0x80000000

--- Returns the remainder of two non-negative integers. Scripts avoid the percent sign, which the editor may alter.
---@param dividend integer
---@param divisor integer
---@return integer
function getRemainder(dividend, divisor)
  return dividend - dividend // divisor * divisor
end

--- Returns whether `left` is less than `right` as unsigned integers.
---@param left integer
---@param right integer
---@return boolean
function isLessUnsigned(left, right)
  return left + SIGN_BIT < right + SIGN_BIT
end

--- Divides the unsigned `number` by `powerOfTwo`, which must be at least 2. This is a logical right shift.
---@param number integer
---@param powerOfTwo integer
---@return integer
function divideUnsigned(number, powerOfTwo)
  if number >= 0 then
    return number // powerOfTwo
  end
  return (number + SIGN_BIT) // powerOfTwo + 0x40000000 // (powerOfTwo // 2)
end

--- Returns the number of significant bits of the unsigned `number`, from 0 to 32.
---@param number integer
---@return integer
function getBitLength(number)
  for bitCount = 0, 31 do
    if number == 0 then
      return bitCount
    end
    number = divideUnsigned(number, 2)
  end
  return 32
end

--- Returns 1 for true and 0 for false. JASS has no conditional expression, so the result often serves as a factor.
---@param condition boolean
---@return integer
function boolToInt(condition)
  if condition then
    return 1
  end
  return 0
end

---@param left integer
---@param right integer
---@return integer
function getMinimum(left, right)
  if left < right then
    return left
  end
  return right
end

--- Returns whether `number` is in the inclusive range from `first` to `last`.
---@param number integer
---@param first integer
---@param last integer
---@return boolean
function isInRange(number, first, last)
  return number >= first and number <= last
end

--- Returns the number of decimal digits of the non-negative `number`.
---@param number integer
---@return integer
function countDecimalDigits(number)
  return #I2S(number)
end
