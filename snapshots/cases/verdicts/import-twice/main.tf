resource "terraform_data" "a" {
  for_each = toset(["k"])
}
import {
  for_each = toset(["x", "y"])
  to = terraform_data.a["k"]
  id = each.key
}
