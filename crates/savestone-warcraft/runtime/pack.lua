-- Pushes whole values onto the digit stack and pops them ("Packing" in docs/code-format.md).
--
-- Each `pop` function is the exact inverse of its `push` function, so values are pushed last child first. A value
-- must have passed `normalizeValue` before it is pushed.
--
-- This serializes the fields of a save code: `codec.lua` calls `pushValue`, and `authentication.lua` calls
-- `popValue`. The "digit stack" is one big integer: `pushDigit(digit, radix)` multiplies and adds, and
-- `popDigit(radix)` divides. A "span" is the numbers 0 to MAX_NUMBER, with an optional probability "hint". A
-- value's "rank" is its index among the VALUE_COUNT values of its type. The "key" of a set element is the
-- rank of the fields that must be unique. ORDER_UNRANKED is an unordered list without such ranks.
--
-- `typeAddress`, `listType` and `span` index a type descriptor in `data`, the compiled schema. `value` and
-- `list` index a node in the array `heap`: a child count and the children, or -1 and a scalar's number. To
-- "record" an error is to set `errorCode`; NOT_YOURS is the error for an altered code or another player's.

--- The address of a type descriptor that the generator leaves zeroed, for `getKeySpan` to overwrite.
SCRATCH_TYPE = 1
--- Unpacking fails beyond this heap address. No value that can be encoded is this large.
MAX_HEAP_ADDRESS = 500000

--- Returns a type that has the span of the keys of a set or multiset of `length` elements. For a multiset, this is
--- SCRATCH_TYPE, which is valid until the next call.
---@param listType integer
---@param length integer
---@return integer
function getKeySpan(listType, length)
  if data[listType + ORDER] == ORDER_SET then
    return data[listType + KEY_SPAN]
  end
  data[SCRATCH_TYPE + MAX_NUMBER] = data[getChildType(listType, 0) + VALUE_COUNT] - 1 + (length - 1) * boolToInt(length > 0)
  return SCRATCH_TYPE
end

--- Returns whether a set of `length` keys from `span` is stored as its complement: it contains more than half of
--- the span, its keys have no hint, and its elements have no other fields.
---@param listType integer
---@param span integer
---@param length integer
---@return boolean
function isStoredAsComplement(listType, span, length)
  local maxNumber = data[span + MAX_NUMBER]
  return data[listType + HAS_NON_KEY_FIELDS] == 0 and data[span + HINT] == 0
    and isLessUnsigned(maxNumber - divideUnsigned(maxNumber, 2), length)
end

--- Returns the sorted list of the numbers of `span` that are not in the sorted list `keys`. The children of both
--- lists are plain integers, not heap addresses.
---@param keys integer
---@param span integer
---@return integer
function computeComplement(keys, span)
  local missingKeys = allocateList(data[span + MAX_NUMBER] + 1)
  for number = 0, data[span + MAX_NUMBER] do
    local keyIndex = number - heap[missingKeys]
    if keyIndex == heap[keys] or getChild(keys, keyIndex) ~= number then
      appendChild(missingKeys, number)
    end
  end
  return missingKeys
end

--- Pushes the elements of an ORDER_SET or ORDER_MULTISET list, without its length. In a multiset, each element's
--- index is added to its rank, which makes the keys distinct. A digit popped from the stack selects the next key to
--- push, so that the irrelevant order stores other data (bits-back coding).
---@param listType integer
---@param list integer
function pushSet(listType, list)
  local elementType = getChildType(listType, 0)
  local keys = allocateList(heap[list])
  local elements = allocateList(heap[list])
  for index = 0, heap[list] - 1 do
    local key = index * boolToInt(data[listType + ORDER] == ORDER_MULTISET)
    if data[listType + KEY_MASK] > 0 then
      key = rankFields(elementType, getChild(list, index), data[listType + KEY_MASK])
    else
      key = key + rankValue(elementType, getChild(list, index))
    end
    local keyIndex = index
    while keyIndex > 0 and isLessUnsigned(key, getChild(keys, keyIndex - 1)) do
      keyIndex = keyIndex - 1
    end
    insertChild(keys, keyIndex, key)
    insertChild(elements, keyIndex, getChild(list, index))
  end
  local span = getKeySpan(listType, heap[list])
  if isStoredAsComplement(listType, span, heap[list]) then
    keys = computeComplement(keys, span)
  end
  while heap[keys] > 0 do
    local keyIndex = popDigit(heap[keys])
    local key = removeChild(keys, keyIndex)
    if data[listType + HAS_NON_KEY_FIELDS] == 1 then
      local record = removeChild(elements, keyIndex)
      for field = heap[record] - 1, 0, -1 do
        if data[data[listType + KEY_MASK] + field] == 0 then
          pushValue(getChildType(elementType, field), getChild(record, field))
        end
      end
    end
    pushNumber(key - keyIndex, span, heap[keys])
  end
end

--- Allocates the element whose key has the rank `key`. Its non-key fields are 0.
---@param listType integer
---@param key integer
---@return integer
function unrankElement(listType, key)
  if data[listType + KEY_MASK] > 0 then
    return unrankFields(getChildType(listType, 0), key, data[listType + KEY_MASK])
  end
  return unrankValue(getChildType(listType, 0), key)
end

--- Pops the `length` elements that `pushSet` pushed, and returns them as a sorted list.
---@param listType integer
---@param length integer
---@return integer
function popSet(listType, length)
  local span = getKeySpan(listType, length)
  local keyCount = length
  if isStoredAsComplement(listType, span, length) then
    keyCount = data[span + MAX_NUMBER] + 1 - length
  end
  local keys = allocateList(keyCount)
  local list = allocateList(length)
  for usedKeyCount = 0, keyCount - 1 do
    local key = popNumber(span, usedKeyCount)
    -- The popped number counts only the unused keys, so skip the used ones.
    local keyIndex = 0
    while keyIndex < usedKeyCount and not isLessUnsigned(key, getChild(keys, keyIndex)) do
      keyIndex = keyIndex + 1
      key = key + 1
    end
    insertChild(keys, keyIndex, key)
    if data[listType + HAS_NON_KEY_FIELDS] == 1 then
      local record = unrankElement(listType, key)
      for field = 0, heap[record] - 1 do
        if data[data[listType + KEY_MASK] + field] == 0 then
          setChild(record, field, popValue(getChildType(getChildType(listType, 0), field)))
        end
      end
      appendChild(list, record)
    end
    pushDigit(keyIndex, usedKeyCount + 1)
  end
  if isStoredAsComplement(listType, span, length) then
    keys = computeComplement(keys, span)
  end
  for index = heap[list], length - 1 do
    appendChild(list, unrankElement(listType,
      getChild(keys, index) - index * boolToInt(data[listType + ORDER] == ORDER_MULTISET)))
  end
  sortChildren(list)
  return list
end

--- Pushes the elements of a sorted ORDER_UNRANKED list, without its length. A digit popped from the stack selects
--- the next element, so that the irrelevant order stores other data. Which one of several equal elements it
--- selected cannot be recovered, so that part of the digit is pushed back.
---@param listType integer
---@param list integer
function pushUnrankedList(listType, list)
  local remaining = allocateList(heap[list])
  for index = 0, heap[list] - 1 do
    appendChild(remaining, getChild(list, index))
  end
  while heap[remaining] > 0 do
    local selectedIndex = popDigit(heap[remaining])
    local firstEqualIndex = countLessThan(remaining, getChild(remaining, selectedIndex), 0)
    pushDigit(selectedIndex - firstEqualIndex,
      countLessThan(remaining, getChild(remaining, selectedIndex), 1) - firstEqualIndex)
    pushValue(getChildType(listType, 0), removeChild(remaining, selectedIndex))
  end
end

--- Pops the `length` elements that `pushUnrankedList` pushed, and returns them as a sorted list.
---@param listType integer
---@param length integer
---@return integer
function popUnrankedList(listType, length)
  local list = allocateList(length)
  for count = 1, length do
    local element = popValue(getChildType(listType, 0))
    local firstEqualIndex = countLessThan(list, element, 0)
    pushDigit(firstEqualIndex + popDigit(countLessThan(list, element, 1) - firstEqualIndex + 1), count)
    insertChild(list, firstEqualIndex, element)
  end
  return list
end

--- Pushes `value`. Does nothing if an error is recorded.
---@param typeAddress integer
---@param value integer
function pushValue(typeAddress, value)
  local kind = data[typeAddress + KIND]
  if errorCode > 0 then
    return
  elseif isScalar(typeAddress) then
    pushNumber(heap[value + 1], typeAddress, 0)
    return
  elseif data[typeAddress + VALUE_COUNT] > 0 and kind ~= RECORD then
    pushUniform(rankValue(typeAddress, value), data[typeAddress + VALUE_COUNT] - 1)
    return
  elseif data[typeAddress + ORDER] == ORDER_UNRANKED then
    pushUnrankedList(typeAddress, value)
  elseif data[typeAddress + ORDER] >= ORDER_SET then
    pushSet(typeAddress, value)
  else
    for index = heap[value] - 1, boolToInt(kind == VARIANTS), -1 do
      pushValue(getTypeOfChild(typeAddress, value, index), getChild(value, index))
    end
  end
  -- The variant index, the list length or the presence flag is pushed last, so that it is popped first.
  if kind == VARIANTS then
    pushNumber(heap[getChild(value, 0) + 1], typeAddress, 0)
  elseif kind ~= RECORD then
    pushNumber(heap[value] - data[typeAddress + MINIMUM], typeAddress, 0)
  end
end

--- Pops a value and allocates it on the heap. Records NOT_YOURS if the digits encode no valid value.
---@param typeAddress integer
---@return integer
function popValue(typeAddress)
  local kind = data[typeAddress + KIND]
  local count = data[typeAddress + CHILD_COUNT]
  if isScalar(typeAddress) then
    return allocateScalar(popNumber(typeAddress, 0))
  elseif data[typeAddress + VALUE_COUNT] > 0 and kind ~= RECORD then
    return unrankValue(typeAddress, popUniform(data[typeAddress + VALUE_COUNT] - 1))
  elseif kind ~= RECORD then
    count = data[typeAddress + MINIMUM] + popNumber(typeAddress, 0)
  end
  if kind == VARIANTS then
    -- For a variant, the popped number is its index.
    return allocateVariant(count, popValue(getChildType(typeAddress, count)))
  elseif heapEnd > MAX_HEAP_ADDRESS then
    setError(NOT_YOURS, "")
    return allocateNode(0)
  elseif data[typeAddress + ORDER] == ORDER_UNRANKED then
    return popUnrankedList(typeAddress, count)
  elseif data[typeAddress + ORDER] >= ORDER_SET then
    return popSet(typeAddress, count)
  end
  local value = allocateNode(count)
  for index = 0, count - 1 do
    setChild(value, index, popValue(getTypeOfChild(typeAddress, value, index)))
  end
  return value
end
