-- The BLAKE3 hash function, keyed or unkeyed, with extendable output.
--
-- Call `appendHashByte` for each input byte, then `computeHash`, then `getHashWord` or `getHashByte`. The state is
-- global, so the output is valid until the next `computeHash`.
--
-- The hash authenticates save codes in a Warcraft III map, which has no built-in secure hash. The source
-- is also compiled to JASS, so integers have 32 bits and wrap, arrays are globals indexed from 0, and
-- `divideUnsigned` replaces the right shift. `data` is the integer array of the compiled schema.

-- The domain separation flags of the BLAKE3 specification.
HASH_CHUNK_START = 1
HASH_CHUNK_END = 2
HASH_PARENT = 4
HASH_ROOT = 8
HASH_KEYED = 16

--- The input bytes of the next `computeHash`.
hashInput = newIntegerArray()
hashInputLength = 0

initializationVector = newIntegerArray(8)
--- For each of the 7 rounds, the order in which it reads the 16 words of `blockWords`.
messageSchedule = newIntegerArray(112)
--- The working state of `compressBlock`, and then its output.
hashState = newIntegerArray(16)
--- A stack of the 8-word chaining values of completed subtrees.
subtreeStack = newIntegerArray(64)
subtreeWordCount = 0
hashKey = newIntegerArray(8)
--- HASH_KEYED or 0. Every compression includes these flags.
hashFlags = 0
-- The inputs of the next compression.
chainingValue = newIntegerArray(8)
blockWords = newIntegerArray(16)
blockLength = 0
blockFlags = 0
blockCounter = 0
--- The index of the 16-word output block that `hashState` contains, or -1.
outputBlockIndex = 0

--- Fills `initializationVector` and `messageSchedule`.
function setUpHash()
  initializationVector[0] = 0x6a09e667
  initializationVector[1] = 0xbb67ae85
  initializationVector[2] = 0x3c6ef372
  initializationVector[3] = 0xa54ff53a
  initializationVector[4] = 0x510e527f
  initializationVector[5] = 0x9b05688c
  initializationVector[6] = 0x1f83d9ab
  initializationVector[7] = 0x5be0cd19
  -- The permutation of the message words between rounds: one hexadecimal digit for each word, lowest digit first.
  local permutation = 0xd407a362
  for word = 0, 15 do
    if word == 8 then
      permutation = 0x8fe95cb1
    end
    messageSchedule[word] = word
    messageSchedule[16 + word] = permutation & 15
    permutation = divideUnsigned(permutation, 16)
  end
  for index = 32, 111 do
    messageSchedule[index] = messageSchedule[index // 16 * 16 - 16 + messageSchedule[16 + getRemainder(index, 16)]]
  end
end

--- The quarter-round function G. Mixes the state words `a`, `b`, `c` and `d` with two scheduled message words.
--- Each sum of a `divideUnsigned` and a product is a right rotation: by 16, 12, 8 and 7 bits.
---@param a integer
---@param b integer
---@param c integer
---@param d integer
---@param scheduleIndex integer
function mixWords(a, b, c, d, scheduleIndex)
  local wordA = hashState[a] + hashState[b] + blockWords[messageSchedule[scheduleIndex]]
  local wordD = hashState[d] ~ wordA
  wordD = divideUnsigned(wordD, 0x10000) + wordD * 0x10000
  local wordC = hashState[c] + wordD
  local wordB = hashState[b] ~ wordC
  wordB = divideUnsigned(wordB, 0x1000) + wordB * 0x100000
  wordA = wordA + wordB + blockWords[messageSchedule[scheduleIndex + 1]]
  wordD = wordD ~ wordA
  wordD = divideUnsigned(wordD, 0x100) + wordD * 0x1000000
  wordC = wordC + wordD
  wordB = wordB ~ wordC
  hashState[a] = wordA
  hashState[b] = divideUnsigned(wordB, 0x80) + wordB * 0x2000000
  hashState[c] = wordC
  hashState[d] = wordD
end

--- The compression function. Reads `chainingValue`, `blockWords` and `blockLength`, and writes `hashState`.
---@param counter integer
---@param flags integer
function compressBlock(counter, flags)
  for word = 0, 7 do
    hashState[word] = chainingValue[word]
    hashState[8 + word] = initializationVector[word]
  end
  hashState[12] = counter
  hashState[13] = 0
  hashState[14] = blockLength
  hashState[15] = flags
  for round = 0, 6 do
    local scheduleIndex = 16 * round
    mixWords(0, 4, 8, 12, scheduleIndex)
    mixWords(1, 5, 9, 13, scheduleIndex + 2)
    mixWords(2, 6, 10, 14, scheduleIndex + 4)
    mixWords(3, 7, 11, 15, scheduleIndex + 6)
    mixWords(0, 5, 10, 15, scheduleIndex + 8)
    mixWords(1, 6, 11, 12, scheduleIndex + 10)
    mixWords(2, 7, 8, 13, scheduleIndex + 12)
    mixWords(3, 4, 9, 14, scheduleIndex + 14)
  end
  for word = 0, 7 do
    hashState[word] = hashState[word] ~ hashState[8 + word]
    hashState[8 + word] = hashState[8 + word] ~ chainingValue[word]
  end
end

--- Loads `length` bytes of `hashInput` from `start` into `blockWords`, little-endian and padded with zeros.
---@param start integer
---@param length integer
function fillBlock(start, length)
  blockLength = length
  for word = 0, 15 do
    local value = 0
    for byte = 3, 0, -1 do
      value = value * 256
      if 4 * word + byte < length then
        value = value + hashInput[start + 4 * word + byte]
      end
    end
    blockWords[word] = value
  end
end

--- Performs the pending last compression of a subtree, and pushes its chaining value onto `subtreeStack`.
function pushSubtree()
  compressBlock(blockCounter, blockFlags)
  for word = 0, 7 do
    subtreeStack[subtreeWordCount + word] = hashState[word]
  end
  subtreeWordCount = subtreeWordCount + 8
end

--- Hashes the subtree over `length` bytes of `hashInput` from `start`, except for its last compression, whose flags
--- depend on whether it is the root. Leaves the inputs of that compression in the globals.
---@param start integer
---@param length integer
function absorbSubtree(start, length)
  local leftLength = 1024
  if length > leftLength then
    while 2 * leftLength < length do
      leftLength = 2 * leftLength
    end
    absorbSubtree(start, leftLength)
    pushSubtree()
    absorbSubtree(start + leftLength, length - leftLength)
    pushSubtree()
  end
  for word = 0, 7 do
    chainingValue[word] = hashKey[word]
  end
  if length > leftLength then
    subtreeWordCount = subtreeWordCount - 16
    for word = 0, 15 do
      blockWords[word] = subtreeStack[subtreeWordCount + word]
    end
    blockLength = 64
    blockFlags = hashFlags + HASH_PARENT
    blockCounter = 0
    return
  end
  blockCounter = start // 1024
  blockFlags = hashFlags + HASH_CHUNK_START
  while length > 64 do
    fillBlock(start, 64)
    compressBlock(blockCounter, blockFlags)
    for word = 0, 7 do
      chainingValue[word] = hashState[word]
    end
    blockFlags = hashFlags
    start = start + 64
    length = length - 64
  end
  fillBlock(start, length)
  blockFlags = blockFlags + HASH_CHUNK_END
end

--- Appends `byte` to the input of the next `computeHash`.
---@param byte integer
function appendHashByte(byte)
  hashInput[hashInputLength] = byte
  hashInputLength = hashInputLength + 1
end

--- Hashes `hashInput` and clears it. `keyAddress` is the address of an 8-word key in `data`, or 0 for no key.
---@param keyAddress integer
function computeHash(keyAddress)
  hashFlags = HASH_KEYED * boolToInt(keyAddress > 0)
  for word = 0, 7 do
    hashKey[word] = initializationVector[word]
    if keyAddress > 0 then
      hashKey[word] = data[keyAddress + word]
    end
  end
  absorbSubtree(0, hashInputLength)
  hashInputLength = 0
  outputBlockIndex = -1
end

--- Returns the 32-bit word `index`, from 0, of the extendable output.
---@param index integer
---@return integer
function getHashWord(index)
  if outputBlockIndex ~= index // 16 then
    outputBlockIndex = index // 16
    compressBlock(outputBlockIndex, blockFlags + HASH_ROOT)
  end
  return hashState[getRemainder(index, 16)]
end

--- Returns byte `index`, from 0, of the extendable output.
---@param index integer
---@return integer
function getHashByte(index)
  local word = getHashWord(index // 4)
  for byte = 1, 3 do
    if byte <= getRemainder(index, 4) then
      word = divideUnsigned(word, 256)
    end
  end
  return word & 255
end
