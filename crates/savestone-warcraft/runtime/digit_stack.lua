-- A stack of mixed-radix digits, stored as one arbitrary-precision integer ("Packing" in docs/code-format.md).
--
-- No radix may exceed LIMB_BASE, so that all intermediate products fit in 31 bits.
--
-- Encoding a save code pushes each field's number with its count of possible values as the radix, and then
-- pops digits in the radix of the code's alphabet. Decoding does the reverse. A "limb" is one base-LIMB_BASE
-- digit of the integer. To "record" an error is to set `errorCode`, which the caller tests.

LIMB_BASE = 32768
MAX_LIMB_COUNT = 2200

--- The integer in base LIMB_BASE, least significant limb first, without leading zeros.
limbs = newIntegerArray(2201)
--- Setting this to 0 empties the stack.
limbCount = 0

--- Sets the integer to `integer * radix + digit`. Records TOO_LARGE if that needs more than MAX_LIMB_COUNT limbs.
---@param digit integer
---@param radix integer
function pushDigit(digit, radix)
  if radix > 1 then
    for index = 0, limbCount - 1 do
      local product = limbs[index] * radix + digit
      digit = product // LIMB_BASE
      limbs[index] = product - digit * LIMB_BASE
    end
    if digit > 0 and limbCount == MAX_LIMB_COUNT then
      setError(TOO_LARGE, "")
    elseif digit > 0 then
      limbs[limbCount] = digit
      limbCount = limbCount + 1
    end
  end
end

--- Divides the integer by `radix` and returns the remainder. An empty stack yields 0.
---@param radix integer
---@return integer
function popDigit(radix)
  local remainder = 0
  if radix > 1 and limbCount > 0 then
    for index = limbCount - 1, 0, -1 do
      local dividend = remainder * LIMB_BASE + limbs[index]
      limbs[index] = dividend // radix
      remainder = dividend - limbs[index] * radix
    end
    limbCount = limbCount - boolToInt(limbs[limbCount - 1] == 0)
  end
  return remainder
end
