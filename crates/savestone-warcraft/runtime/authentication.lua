-- Converts between the digit stack and the body of a code ("Version" and "Tag and scrambling" in
-- docs/code-format.md).
--
-- The plaintext is the version digits followed by the packed value. The body is the scrambled plaintext followed by
-- a tag, which is a keyed hash of the current player name and the plaintext. The version can be read without a key.
--
-- A code is the text that a player types to restore saved progress. `codec.lua` calls `signAndScramble` to
-- write one, and `lines.lua` calls `unscrambleAndVerify` to read one. The "digit stack" is a big integer, of
-- `limbCount` limbs, into which `pushDigit` packs the value's mixed-radix digits. Scrambling adds a keystream
-- that is derived from the tag. A "version" is a release of the schema, which declares the saved fields; its
-- "class" is its number, capped at the class count. `alphabet` is an address in `data`, the compiled schema,
-- and `data[alphabet]` is the radix. To "record" an error is to set `errorCode`.

MAX_BODY_LENGTH = 4000
--- The first digit distinguishes up to this many version classes. The last class means that more digits follow.
MAX_VERSION_CLASSES = 8
--- `readVersion` saturates at this value to avoid overflow.
MAX_VERSION = 1000000

--- The digits of the current code, without labels and line checksums.
body = newIntegerArray()
bodyLength = 0
--- The unscrambled digits of the current code, without the tag.
plaintext = newIntegerArray()
plaintextLength = 0
--- The number of leading digits that encode the version. Set by `signAndScramble` and `readVersion`.
versionDigitCount = 0

---@param digit integer
function appendPlaintextDigit(digit)
  plaintext[plaintextLength] = digit
  plaintextLength = plaintextLength + 1
end

--- Hashes the current name and `plaintext` with the key of `version`, for `getTagDigit`.
---@param version integer
function hashPlaintext(version)
  appendNameToHash()
  for index = 0, plaintextLength - 1 do
    appendHashByte(plaintext[index])
  end
  computeHash(getVersionField(version, KEY))
end

--- Returns digit `index` of the tag. The latest hash must be that of `hashPlaintext`.
---@param index integer
---@param radix integer
---@return integer
function getTagDigit(index, radix)
  return getRemainder(getHashWord(index) & 0x7fffffff, radix)
end

--- Hashes the tag at the end of `body` with the key of `version`, for `getMaskDigit`.
---@param version integer
function hashTag(version)
  appendHashByte(1)
  for index = plaintextLength, bodyLength - 1 do
    appendHashByte(body[index])
  end
  computeHash(getVersionField(version, KEY))
end

--- Returns the digit that scrambling adds to plaintext digit `index`. For version digits, this is the tag's last
--- digit. The latest hash must be that of `hashTag`.
---@param index integer
---@param radix integer
---@return integer
function getMaskDigit(index, radix)
  if index < versionDigitCount then
    return body[bodyLength - 1]
  end
  return getRemainder(getHashByte(index - versionDigitCount), radix)
end

--- Empties the digit stack into `body`, as a code of the newest version. Records TOO_LARGE if the body would exceed
--- MAX_BODY_LENGTH digits.
function signAndScramble()
  local radix = data[getVersionField(NEWEST_VERSION, ALPHABET)]
  local classCount = getMinimum(radix, MAX_VERSION_CLASSES)
  local halfRadix = radix // 2
  plaintextLength = 0
  appendPlaintextDigit(getMinimum(NEWEST_VERSION, classCount) - 1 + classCount * popDigit(radix // classCount))
  if NEWEST_VERSION >= classCount then
    local remainder = NEWEST_VERSION - classCount
    while remainder >= halfRadix do
      appendPlaintextDigit(halfRadix + getRemainder(remainder - halfRadix, radix - halfRadix))
      remainder = (remainder - halfRadix) // (radix - halfRadix)
    end
    appendPlaintextDigit(remainder)
  end
  versionDigitCount = plaintextLength
  -- `radix * radix` is at most LIMB_BASE, and popping two digits at once halves the passes over the limbs.
  while limbCount > 0 do
    local digitPair = popDigit(radix * radix)
    appendPlaintextDigit(getRemainder(digitPair, radix))
    if limbCount > 0 or digitPair >= radix then
      appendPlaintextDigit(digitPair // radix)
    end
  end
  bodyLength = plaintextLength + getVersionField(NEWEST_VERSION, TAG_DIGITS)
  if bodyLength > MAX_BODY_LENGTH then
    setError(TOO_LARGE, "")
    return
  end
  hashPlaintext(NEWEST_VERSION)
  for index = plaintextLength, bodyLength - 1 do
    body[index] = getTagDigit(index - plaintextLength, radix)
  end
  hashTag(NEWEST_VERSION)
  for index = 0, plaintextLength - 1 do
    body[index] = getRemainder(plaintext[index] + getMaskDigit(index, radix), radix)
  end
end

--- Returns the unauthenticated version number in `body`, at most MAX_VERSION, or 0 if its digits are incomplete.
---@param radix integer
---@return integer
function readVersion(radix)
  local classCount = getMinimum(radix, MAX_VERSION_CLASSES)
  local version = 0
  local weight = 1
  for index = 0, bodyLength - 2 do
    local digit = getRemainder(body[index] + radix - body[bodyLength - 1], radix)
    versionDigitCount = index + 1
    if index == 0 then
      version = getRemainder(digit, classCount) + 1
      if version < classCount then
        return version
      end
    else
      version = getMinimum(version + weight * digit, MAX_VERSION)
      if digit < radix // 2 then
        return version
      end
      weight = getMinimum(weight * (radix - radix // 2), MAX_VERSION)
    end
  end
  return 0
end

--- Authenticates and unpacks `body`, and returns its value upgraded to the newest version. On failure it records
--- TOO_NEW, TOO_OLD, NOT_YOURS (authentication failure) or the error of the upgrade.
---@param alphabet integer
---@return integer
function unscrambleAndVerify(alphabet)
  local radix = data[alphabet]
  local classCount = getMinimum(radix, MAX_VERSION_CLASSES)
  local version = readVersion(radix)
  if version > NEWEST_VERSION then
    setError(TOO_NEW, "")
  elseif version == 0 or getVersionField(version, ALPHABET) ~= alphabet then
    setError(NOT_YOURS, "")
  elseif version < OLDEST_VERSION then
    setError(TOO_OLD, "")
  elseif bodyLength - getVersionField(version, TAG_DIGITS) < versionDigitCount then
    setError(NOT_YOURS, "")
  end
  if errorCode > 0 then
    return 0
  end
  plaintextLength = bodyLength - getVersionField(version, TAG_DIGITS)
  hashTag(version)
  for index = 0, plaintextLength - 1 do
    plaintext[index] = getRemainder(body[index] + radix - getMaskDigit(index, radix), radix)
  end
  hashPlaintext(version)
  -- Only the canonical encoding is accepted: a first digit in range, and no zero digit at the end.
  local isAuthentic = plaintext[0] // classCount < radix // classCount
    and (plaintextLength == versionDigitCount or plaintext[plaintextLength - 1] > 0)
  for index = plaintextLength, bodyLength - 1 do
    isAuthentic = isAuthentic and body[index] == getTagDigit(index - plaintextLength, radix)
  end
  if isAuthentic then
    limbCount = 0
    for index = plaintextLength - 1, versionDigitCount, -1 do
      pushDigit(plaintext[index], radix)
    end
    pushDigit(plaintext[0] // classCount, radix // classCount)
    local value = popValue(getVersionField(version, ROOT_TYPE))
    if limbCount == 0 and errorCode == 0 then
      return upgradeToNewest(version, value)
    end
  end
  setError(NOT_YOURS, "")
  return 0
end

--- Returns a 32-bit unkeyed hash of `body`, which identifies a code regardless of how it was typed.
---@return integer
function computeFingerprint()
  for index = 0, bodyLength - 1 do
    appendHashByte(body[index])
  end
  computeHash(0)
  return getHashWord(0)
end
