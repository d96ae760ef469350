-- The in-memory representation of schema values: trees in the integer array `heap`.
--
-- A value is the address of a node. A scalar node is -1 followed by its span number (see `layout.lua`). Any other
-- node is a child count followed by the addresses of the children, so `heap[value]` is the length of a list. An
-- optional value has zero children or one. A variant has two: its index as a scalar, and its payload.
--
-- `typeAddress` and `listType` are not heap addresses. They index a type descriptor in `data`, the compiled
-- schema, and `layout.lua` defines its field offsets, such as KIND.
--
-- A schema declares the fields of a save code, the text that a player types to restore progress; a value is
-- what one code contains. A scalar's "span number" is its index among its type's values, from 0 to
-- MAX_NUMBER. The "key" of a list element is the fields that must be unique in the list. To "record" an error
-- is to set `errorCode`.

heap = newIntegerArray()
--- The next free address. Each save or load resets it to 1, which frees all values. Address 0 means no value.
heapEnd = 0

--- Allocates a node with `childCount` uninitialized children.
---@param childCount integer
---@return integer
function allocateNode(childCount)
  local value = heapEnd
  heap[value] = childCount
  heapEnd = heapEnd + 1 + childCount
  return value
end

--- Allocates a scalar with the span number `number`.
---@param number integer
---@return integer
function allocateScalar(number)
  local value = allocateNode(1)
  heap[value] = -1
  heap[value + 1] = number
  return value
end

--- Returns child `index`, from 0, of `value`.
---@param value integer
---@param index integer
---@return integer
function getChild(value, index)
  return heap[value + 1 + index]
end

---@param value integer
---@param index integer
---@param child integer
function setChild(value, index, child)
  heap[value + 1 + index] = child
end

--- Allocates an optional value that contains `content`, or is absent if `content` is 0.
---@param content integer
---@return integer
function allocateOptional(content)
  local value = allocateNode(boolToInt(content > 0))
  if content > 0 then
    setChild(value, 0, content)
  end
  return value
end

---@param variantIndex integer
---@param payload integer
---@return integer
function allocateVariant(variantIndex, payload)
  local value = allocateNode(2)
  setChild(value, 0, allocateScalar(variantIndex))
  setChild(value, 1, payload)
  return value
end

--- Allocates an empty list that can grow to `capacity` elements. Nothing checks that limit.
---@param capacity integer
---@return integer
function allocateList(capacity)
  local list = allocateNode(capacity)
  heap[list] = 0
  return list
end

--- Inserts `child` at `index`. `list` must have unused capacity.
---@param list integer
---@param index integer
---@param child integer
function insertChild(list, index, child)
  for targetIndex = heap[list], index + 1, -1 do
    heap[list + 1 + targetIndex] = heap[list + targetIndex]
  end
  setChild(list, index, child)
  heap[list] = heap[list] + 1
end

--- Removes the element at `index` from `list`, and returns it.
---@param list integer
---@param index integer
---@return integer
function removeChild(list, index)
  local removed = getChild(list, index)
  heap[list] = heap[list] - 1
  for targetIndex = index, heap[list] - 1 do
    heap[list + 1 + targetIndex] = heap[list + 2 + targetIndex]
  end
  return removed
end

--- Appends `child`. `list` must have unused capacity.
---@param list integer
---@param child integer
function appendChild(list, child)
  setChild(list, heap[list], child)
  heap[list] = heap[list] + 1
end

--- Copies the constant at `address` in `data` to the heap. Constants have the same node layout as values.
---@param address integer
---@return integer
function copyConstant(address)
  if data[address] < 0 then
    return allocateScalar(data[address + 1])
  end
  local value = allocateNode(data[address])
  for index = 0, data[address] - 1 do
    setChild(value, index, copyConstant(data[address + 1 + index]))
  end
  return value
end

--- Compares two values of one type lexicographically. Returns a negative number if `left` is less, 0 if they are
--- equal, and a positive number if `left` is greater.
---@param left integer
---@param right integer
---@return integer
function compareValues(left, right)
  if heap[left] < 0 then
    return boolToInt(isLessUnsigned(heap[right + 1], heap[left + 1]))
      - boolToInt(isLessUnsigned(heap[left + 1], heap[right + 1]))
  end
  for index = 0, getMinimum(heap[left], heap[right]) - 1 do
    local order = compareValues(getChild(left, index), getChild(right, index))
    if order ~= 0 then
      return order
    end
  end
  return heap[left] - heap[right]
end

--- Counts, by binary search, the elements of the sorted `list` that are less than `value`. If `includeEqual` is 1
--- instead of 0, it also counts the equal ones.
---@param list integer
---@param value integer
---@param includeEqual integer
---@return integer
function countLessThan(list, value, includeEqual)
  local low = 0
  local high = heap[list]
  while low < high do
    local middle = (low + high) // 2
    if compareValues(getChild(list, middle), value) < includeEqual then
      low = middle + 1
    else
      high = middle
    end
  end
  return low
end

--- Sorts `list` in place by `compareValues`, with a stable insertion sort.
---@param list integer
function sortChildren(list)
  local count = heap[list]
  heap[list] = 0
  for index = 0, count - 1 do
    local element = getChild(list, index)
    insertChild(list, countLessThan(list, element, 1), element)
  end
end

--- Returns the type of child `index` of `value`. For a variant, it returns the payload's type and ignores `index`.
---@param typeAddress integer
---@param value integer
---@param index integer
---@return integer
function getTypeOfChild(typeAddress, value, index)
  if data[typeAddress + KIND] == VARIANTS then
    return getChildType(typeAddress, heap[getChild(value, 0) + 1])
  end
  return getChildType(typeAddress, index * boolToInt(data[typeAddress + KIND] == RECORD))
end

--- Returns the key of `element`: a list of its key fields, or `element` itself if the list type has no KEY_MASK.
---@param listType integer
---@param element integer
---@return integer
function extractKey(listType, element)
  if data[listType + KEY_MASK] == 0 then
    return element
  end
  local key = allocateList(heap[element])
  for field = 0, heap[element] - 1 do
    if data[data[listType + KEY_MASK] + field] == 1 then
      appendChild(key, getChild(element, field))
    end
  end
  return key
end

--- Sorts the unordered lists of `value` in place, and validates it. Records DOES_NOT_FIT for a number or a list
--- length that is out of range, and for a duplicate key in a unique list.
---@param typeAddress integer
---@param value integer
function normalizeValue(typeAddress, value)
  local kind = data[typeAddress + KIND]
  if isScalar(typeAddress) then
    if isLessUnsigned(data[typeAddress + MAX_NUMBER], heap[value + 1]) then
      reportRangeError(typeAddress)
    end
    return
  elseif kind == LIST and isLessUnsigned(data[typeAddress + MAX_NUMBER], heap[value] - data[typeAddress + MINIMUM]) then
    reportRangeError(typeAddress)
    return
  end
  for index = boolToInt(kind == VARIANTS), heap[value] - 1 do
    normalizeValue(getTypeOfChild(typeAddress, value, index), getChild(value, index))
  end
  if data[typeAddress + ORDER] >= ORDER_SET then
    sortChildren(value)
  end
  if data[typeAddress + IS_UNIQUE] == 1 then
    local keys = allocateList(heap[value])
    for index = 0, heap[value] - 1 do
      appendChild(keys, extractKey(typeAddress, getChild(value, index)))
    end
    sortChildren(keys)
    for index = 1, heap[keys] - 1 do
      if compareValues(getChild(keys, index - 1), getChild(keys, index)) == 0 then
        reportRangeError(typeAddress)
      end
    end
  end
end
