locals {
  first  = local.table.t0
  picked = [try(local.table.t1.note, "gone"), try(local.table.t150.note, "gone"), try(local.table.added, null)]
}
resource "terraform_data" "entry" {
  for_each = local.table
  input    = each.value.note
}
module "entry" {
  source   = "./entry"
  for_each = toset(["t0", "t1", "t150", "t269", "added"])
  name     = each.key
  table    = local.table
  extended = merge(local.table, { own = { note = each.key }, t2 = local.first })
}
output "entries" {
  value = [module.entry, try(terraform_data.entry["t1"].output, null)]
}
