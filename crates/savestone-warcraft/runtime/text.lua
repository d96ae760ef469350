-- Converts between UTF-8 strings and code points, and classifies code points.
--
-- JASS has no function that returns the value of a byte. A byte is therefore identified by comparing a one-byte
-- substring with the entries of `byteStrings`.
--
-- The save system uses this module for chat input, player names and text fields. The module runs in Warcraft III,
-- as Lua or compiled to JASS, the game's other script language. `SubString(text, from, to)` takes byte offsets
-- from 0, and excludes `to`. The World Editor corrupts a literal percent sign in a script, so the source has none.

REPLACEMENT_CHARACTER = 65533
ASCII_LINE_FEED = 10
ASCII_CARRIAGE_RETURN = 13
ASCII_SPACE = 32
ASCII_NUMBER_SIGN = 35
ASCII_PERCENT = 37
ASCII_DASH = 45
ASCII_SLASH = 47
ASCII_ZERO = 48
ASCII_NINE = 57
ASCII_COLON = 58
ASCII_UPPER_A = 65
ASCII_UPPER_Z = 90
ASCII_LOWER_A = 97
ASCII_LOWER_D = 100
ASCII_LOWER_I = 105
ASCII_LOWER_L = 108
ASCII_LOWER_O = 111
ASCII_LOWER_Z = 122
ASCII_VERTICAL_BAR = 124
--- The difference between the code points of a lower-case ASCII letter and its upper-case form.
ASCII_CASE_OFFSET = 32

--- Indexed by byte value: the string that consists of that byte, or "" if the runtime cannot produce it.
byteStrings = newStringArray()
--- The shared output buffer of `appendCodePoints`. Setting `codePointCount` to 0 clears it.
codePoints = newIntegerArray()
codePointCount = 0

--- Fills `count` entries of `byteStrings` from `firstByte`. `source` consists of characters of `width` bytes each,
--- and each entry is the byte at `offset` in one of them.
---@param firstByte integer
---@param count integer
---@param source string
---@param width integer
---@param offset integer
function extractByteStrings(firstByte, count, source, width, offset)
  for index = 0, count - 1 do
    byteStrings[firstByte + index] = SubString(source, index * width + offset, index * width + offset + 1)
  end
end

--- Fills `byteStrings` with tab, line breaks, printable ASCII, and all UTF-8 continuation and lead bytes.
function setUpByteStrings()
  byteStrings[9] = "\t"
  byteStrings[10] = "\n"
  byteStrings[13] = "\r"
  extractByteStrings(32, 5, " !\"#$", 1, 0)
  -- Byte 37 is the percent sign, written as an escape. In Lua this entry is that one byte. JASS has no such escape,
  -- so the compiler substitutes the three-byte fullwidth percent sign, which is displayed in its place but which
  -- `findByte` never matches.
  byteStrings[37] = "\u{25}"
  extractByteStrings(38, 45, "&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQR", 1, 0)
  extractByteStrings(83, 44, "STUVWXYZ[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~", 1, 0)
  -- The second bytes of these characters are the 64 UTF-8 continuation bytes.
  extractByteStrings(128, 32, "ЀЁЂЃЄЅІЇЈЉЊЋЌЍЎЏАБВГДЕЖЗИЙКЛМНОП", 2, 1)
  extractByteStrings(160, 32, "РСТУФХЦЧШЩЪЫЬЭЮЯабвгдежзийклмноп", 2, 1)
  -- One character for each UTF-8 lead byte.
  extractByteStrings(194, 10, "\u{aa}\u{c0}\u{100}\u{140}\u{180}\u{1c0}\u{200}\u{240}\u{280}\u{2c0}", 2, 0)
  extractByteStrings(204, 10, "\u{300}\u{370}\u{386}\u{3c0}\u{400}\u{440}\u{480}\u{4c0}\u{500}\u{540}", 2, 0)
  extractByteStrings(214, 10, "\u{580}\u{5d0}\u{620}\u{640}\u{680}\u{6c0}\u{710}\u{74d}\u{780}\u{7ca}", 2, 0)
  extractByteStrings(224, 8, "\u{904}\u{1000}\u{2071}\u{3005}\u{4000}\u{5000}\u{6000}\u{7000}", 3, 0)
  extractByteStrings(232, 8, "\u{8000}\u{9000}\u{a000}\u{b000}\u{c000}\u{d000}\u{e000}\u{fa0e}", 3, 0)
  extractByteStrings(240, 5, "\u{1f600}\u{40000}\u{80000}\u{f0000}\u{100000}", 4, 0)
end

--- Returns the byte from `first` to `last` whose string, followed by `suffix`, equals `expected`; or -1.
---@param first integer
---@param last integer
---@param suffix string
---@param expected string
---@return integer
function findByte(first, last, suffix, expected)
  for byte = first, last do
    if #byteStrings[byte] == 1 and byteStrings[byte] .. suffix == expected then
      return byte
    end
  end
  return -1
end

--- Appends the code points of `text` to `codePoints`. A multi-byte sequence with an unknown lead byte becomes
--- REPLACEMENT_CHARACTER, and a single unknown byte becomes a percent sign.
---@param text string
function appendCodePoints(text)
  local offset = 0
  while offset < #text do
    local codePoint = findByte(1, 127, "", SubString(text, offset, offset + 1))
    local width = 1
    if codePoint < 0 then
      local continuationBits = 0
      local weight = 1
      while width < 4 and offset + width < #text do
        local byte = findByte(128, 191, "", SubString(text, offset + width, offset + width + 1))
        if byte < 0 then
          break
        end
        continuationBits = continuationBits * 64 + byte - 128
        weight = weight * 64
        width = width + 1
      end
      if width == 1 then
        -- The byte is not in `byteStrings` and no continuation byte follows. In JASS, the only printable character
        -- of that kind is the percent sign (see `setUpByteStrings`).
        codePoint = ASCII_PERCENT
      else
        -- Compare whole characters: the game gives all strings that end after a lead byte the same hash.
        local leadByte = findByte(194, 244, SubString(text, offset + 1, offset + width),
          SubString(text, offset, offset + width))
        codePoint = REPLACEMENT_CHARACTER
        if leadByte >= 0 then
          -- The lead byte contributes its low 5, 4 or 3 bits, for a width of 2, 3 or 4.
          codePoint = getRemainder(leadByte, 32 // (1 + boolToInt(width > 2) + 2 * boolToInt(width > 3))) * weight
            + continuationBits
        end
      end
    end
    codePoints[codePointCount] = codePoint
    codePointCount = codePointCount + 1
    offset = offset + width
  end
end

--- Returns the number of bytes of `codePoint` in UTF-8.
---@param codePoint integer
---@return integer
function getUtf8Length(codePoint)
  return 1 + boolToInt(codePoint >= 128) + boolToInt(codePoint >= 2048) + boolToInt(codePoint >= 65536)
end

--- Returns byte `index`, from 0, of `codePoint` in UTF-8.
---@param codePoint integer
---@param index integer
---@return integer
function getUtf8Byte(codePoint, index)
  local width = getUtf8Length(codePoint)
  for distance = 1, 3 do
    if index + distance < width then
      codePoint = codePoint // 64
    end
  end
  if index > 0 then
    return 128 + getRemainder(codePoint, 64)
  end
  return codePoint + 192 * boolToInt(width > 1) + 32 * boolToInt(width > 2) + 16 * boolToInt(width > 3)
end

--- Returns `codePoint` as a UTF-8 string. An ASCII character that `byteStrings` lacks becomes REPLACEMENT_CHARACTER.
---@param codePoint integer
---@return string
function encodeCodePoint(codePoint)
  if codePoint < 128 and #byteStrings[codePoint] == 0 then
    codePoint = REPLACEMENT_CHARACTER
  elseif codePoint < 128 then
    return byteStrings[codePoint]
  end
  local text = ""
  for index = 0, 3 do
    if index < getUtf8Length(codePoint) then
      text = text .. byteStrings[getUtf8Byte(codePoint, index)]
    end
  end
  return text
end

--- Maps the full-width forms that Chinese, Japanese and Korean keyboards type to ASCII. Returns others unchanged.
---@param codePoint integer
---@return integer
function toHalfWidth(codePoint)
  if codePoint >= 0xff01 and codePoint <= 0xff5e then
    return codePoint - 0xfee0
  end
  return codePoint
end

--- Returns whether `codePoint` has the Unicode property White_Space.
---@param codePoint integer
---@return boolean
function isWhiteSpace(codePoint)
  if codePoint < 128 then
    return codePoint == 32 or isInRange(codePoint, 9, 13)
  end
  return codePoint == 0x85 or codePoint == 0xa0 or codePoint == 0x1680 or isInRange(codePoint, 0x2000, 0x200a)
    or isInRange(codePoint, 0x2028, 0x2029) or codePoint == 0x202f or codePoint == 0x205f or codePoint == 0x3000
end

--- Returns whether `codePoint` is white space or one of the invisible formatting marks that chat programs insert.
---@param codePoint integer
---@return boolean
function isBlank(codePoint)
  return isWhiteSpace(codePoint) or isInRange(codePoint, 0x200b, 0x200f) or isInRange(codePoint, 0x202a, 0x202e)
    or isInRange(codePoint, 0x2060, 0x2069) or codePoint == 0xfeff
end

--- Returns whether `codePoint` is a hyphen, a dash or a character that resembles one.
---@param codePoint integer
---@return boolean
function isDash(codePoint)
  if codePoint < 128 then
    return codePoint == ASCII_DASH
  end
  return codePoint == 0xad or codePoint == 0x58a or codePoint == 0x5be or codePoint == 0x1806
    or isInRange(codePoint, 0x2010, 0x2015) or codePoint == 0x2043 or codePoint == 0x2212
    or isInRange(codePoint, 0x2e3a, 0x2e3b) or codePoint == 0x301c or codePoint == 0x30fc
    or isInRange(codePoint, 0xfe31, 0xfe32) or codePoint == 0xfe58 or codePoint == 0xfe63
    or codePoint == 0xff0d or codePoint == 0xff70
end
