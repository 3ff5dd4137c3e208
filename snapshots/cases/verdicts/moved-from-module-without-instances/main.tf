module "m" {
  source = "./m"
  count  = 0
}
resource "terraform_data" "a" {}
moved {
  from = module.m[0].terraform_data.a
  to   = terraform_data.a
}
