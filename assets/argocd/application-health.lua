-- Lets one of Fanfold's Applications wait for another. Argo CD starts a sync wave when the wave before is healthy.
local annotations = obj.metadata.annotations or {}
if annotations["fanfold.dev/awaited"] == nil then
  return { status = "Healthy" }
end

local status = obj.status or {}
local resources = status.resources or {}
local ready = #resources > 0 and (status.health or {}).status == "Healthy" and obj.operation == nil
for _, each in ipairs(resources) do
  ready = ready and (each.status == "Synced" or each.hook or each.requiresPruning)
end
if ready then
  return { status = "Healthy" }
end
-- Not Progressing: that would hang the sync, and keep it from ever taking a newer commit. This has it try again.
return { status = "Degraded", message = obj.metadata.name .. " is not yet synced and healthy" }
