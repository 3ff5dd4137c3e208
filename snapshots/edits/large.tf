locals {
  rows   = merge({ for n in range(40) : "r${n}" => { size = n, note = "plain" } }, local.edited)
  sheets = { for name, row in local.rows : name => try(yamldecode(file("${name}.yaml")), row) if row.size != 7 }
  labels = [for name, row in local.sheets : row.size > 38 ? "${local.suffix}${row.note}" : lookup(row, "note", name)]
}
resource "terraform_data" "row" {
  for_each = local.sheets
  input    = [each.value.note, length(local.suffix)]
}
module "row" {
  source   = "./row"
  for_each = { for name, row in local.sheets : name => row if row.size < 6 }
  note     = each.value.note
  shared   = { rows = local.rows }
}
output "rows" {
  value = [for row in module.row : row.notes[3]]
}
