-- Maps the values of a counted type to their ranks, 0 to VALUE_COUNT - 1, and back.
--
-- A type is counted if it contains no hint, list or text and has at most 2^30 values. Absent ranks before present,
-- records rank by their first field first, and variants rank by index and then by payload.
--
-- `pack.lua` uses ranks to store such a value in a save code as one number. A "hint" marks some values of a
-- field as more likely. A scalar's "span number" is its index among its type's values. `typeAddress` indexes
-- a type descriptor in `data`, the compiled schema, with field offsets such as KIND. `value` indexes a node
-- in the array `heap`: a child count and the children, or -1 and a span number. A variant's children are its
-- index and its payload.

--- Returns the rank of `value`, whose type is counted or a scalar. The rank of a scalar is its span number.
---@param typeAddress integer
---@param value integer
---@return integer
function rankValue(typeAddress, value)
  if isScalar(typeAddress) then
    return heap[value + 1]
  elseif data[typeAddress + KIND] == RECORD then
    return rankFields(typeAddress, value, 0)
  elseif heap[value] == 0 then
    return 0
  elseif data[typeAddress + KIND] == OPTIONAL then
    return 1 + rankValue(getChildType(typeAddress, 0), getChild(value, 0))
  end
  local rank = rankValue(getTypeOfChild(typeAddress, value, 1), getChild(value, 1))
  for variantIndex = 0, heap[getChild(value, 0) + 1] - 1 do
    rank = rank + data[getChildType(typeAddress, variantIndex) + VALUE_COUNT]
  end
  return rank
end

--- Returns the combined rank of the fields of `record` that the flags at the address `fieldMask` select, or of all
--- fields if `fieldMask` is 0.
---@param typeAddress integer
---@param record integer
---@param fieldMask integer
---@return integer
function rankFields(typeAddress, record, fieldMask)
  local rank = 0
  for field = 0, data[typeAddress + CHILD_COUNT] - 1 do
    if fieldMask == 0 or data[fieldMask + field] == 1 then
      rank = rank * data[getChildType(typeAddress, field) + VALUE_COUNT]
        + rankValue(getChildType(typeAddress, field), getChild(record, field))
    end
  end
  return rank
end

--- Allocates the value that has `rank`. The inverse of `rankValue`.
---@param typeAddress integer
---@param rank integer
---@return integer
function unrankValue(typeAddress, rank)
  if isScalar(typeAddress) then
    return allocateScalar(rank)
  elseif data[typeAddress + KIND] == RECORD then
    return unrankFields(typeAddress, rank, 0)
  elseif data[typeAddress + KIND] == OPTIONAL and rank > 0 then
    return allocateOptional(unrankValue(getChildType(typeAddress, 0), rank - 1))
  elseif data[typeAddress + KIND] ~= VARIANTS then
    return allocateNode(0)
  end
  local variantIndex = 0
  while rank >= data[getChildType(typeAddress, variantIndex) + VALUE_COUNT] do
    rank = rank - data[getChildType(typeAddress, variantIndex) + VALUE_COUNT]
    variantIndex = variantIndex + 1
  end
  return allocateVariant(variantIndex, unrankValue(getChildType(typeAddress, variantIndex), rank))
end

--- The inverse of `rankFields`. Fields that `fieldMask` does not select are set to 0, for the caller to fill.
---@param typeAddress integer
---@param rank integer
---@param fieldMask integer
---@return integer
function unrankFields(typeAddress, rank, fieldMask)
  local record = allocateNode(data[typeAddress + CHILD_COUNT])
  for field = data[typeAddress + CHILD_COUNT] - 1, 0, -1 do
    local valueCount = data[getChildType(typeAddress, field) + VALUE_COUNT]
    if fieldMask > 0 and data[fieldMask + field] == 0 then
      setChild(record, field, 0)
    elseif valueCount == 0 then
      -- A key that is a single scalar field may be of an uncounted type. Its rank is its span number.
      setChild(record, field, allocateScalar(rank))
    else
      setChild(record, field, unrankValue(getChildType(typeAddress, field), getRemainder(rank, valueCount)))
      rank = rank // valueCount
    end
  end
  return record
end
