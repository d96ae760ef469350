-- Converts values of old schema versions to the newest version.
--
-- The generator compiles each version's changes to a plan in `data`. `layout.lua` lists the opcodes and operands.
--
-- A schema declares the fields of a save code, and decoding calls `upgradeToNewest` so that old codes still
-- load. `data` is the integer array of the compiled schema, and a plan in it is an opcode followed by
-- operands. A "catalog" lists the names that a field allows, and a "retired" entry is one that a later
-- version dropped. `value` indexes a node in the array `heap`: a child count and the children, or -1 and a
-- scalar's number. A "constant" is such a node in `data`.

--- The version of the last code that `upgradeToNewest` converted.
decodedVersion = 0

--- Applies a PLAN_CONVERT step to the span number `number`. The generator has verified that nothing overflows.
---@param plan integer
---@param number integer
---@return integer
function convertNumber(plan, number)
  local numerator = getMinimum(number, data[plan + 1]) * data[plan + 2] + data[plan + 3]
  if data[plan + 4] > 0 then
    numerator = getRemainder(numerator, data[plan + 4])
  end
  if numerator < data[plan + 5] then
    return 0
  end
  return getMinimum((numerator - data[plan + 5]) // data[plan + 6], data[plan + 7])
end

--- Applies the plan at the address `plan` to `value`. Returns the new value, or 0 if it was removed, as a retired
--- catalog entry is. A removed field removes its record, a removed element is dropped from its list, and an optional
--- value whose content is removed becomes absent.
---@param plan integer
---@param value integer
---@return integer
function applyUpgradePlan(plan, value)
  local opcode = data[plan]
  if plan == 0 then
    return value
  elseif opcode == PLAN_RESCALE then
    return allocateScalar(data[plan + 1] + heap[value + 1] * data[plan + 2])
  elseif opcode == PLAN_CONVERT then
    return allocateScalar(convertNumber(plan, heap[value + 1]))
  elseif opcode == PLAN_LOOKUP then
    local number = data[plan + 1 + heap[value + 1]]
    if number < 0 then
      return 0
    end
    return allocateScalar(number)
  elseif opcode == PLAN_WRAP_OPTIONAL then
    return allocateOptional(applyUpgradePlan(data[plan + 1], value))
  elseif opcode == PLAN_MAP_OPTIONAL and heap[value] == 0 then
    return value
  elseif opcode == PLAN_MAP_OPTIONAL then
    return allocateOptional(applyUpgradePlan(data[plan + 1], getChild(value, 0)))
  elseif opcode == PLAN_MAP_VARIANT then
    -- The operands of each old variant are its new index and the plan of its payload.
    local operands = plan + 1 + 2 * heap[getChild(value, 0) + 1]
    return allocateVariant(data[operands], applyUpgradePlan(data[operands + 1], getChild(value, 1)))
  elseif opcode == PLAN_MAP_RECORD then
    -- The operands of each field are its old index and a plan, or -1 and the address of a constant.
    local record = allocateNode(data[plan + 1])
    for field = 0, heap[record] - 1 do
      local operands = plan + 2 + 2 * field
      if data[operands] < 0 then
        setChild(record, field, copyConstant(data[operands + 1]))
      else
        setChild(record, field, applyUpgradePlan(data[operands + 1], getChild(value, data[operands])))
      end
      if getChild(record, field) == 0 then
        return 0
      end
    end
    return record
  end
  -- PLAN_MAP_LIST: the operands are the element's plan, the minimum length and the address of the padding constant.
  local list = allocateList(heap[value] + data[plan + 2])
  for index = 0, heap[value] - 1 do
    local element = applyUpgradePlan(data[plan + 1], getChild(value, index))
    if element > 0 then
      appendChild(list, element)
    end
  end
  while heap[list] < data[plan + 2] do
    appendChild(list, copyConstant(data[plan + 3]))
  end
  return list
end

--- Converts `value` from `version` to the newest version, and validates it with `normalizeValue`.
---@param version integer
---@param value integer
---@return integer
function upgradeToNewest(version, value)
  decodedVersion = version
  if HAS_UPGRADES then
    for nextVersion = version + 1, NEWEST_VERSION do
      value = applyUpgradePlan(getVersionField(nextVersion, UPGRADE_PLAN), value)
    end
  end
  normalizeValue(getVersionField(NEWEST_VERSION, ROOT_TYPE), value)
  return value
end
