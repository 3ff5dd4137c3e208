module "m" {
  source = "./m"
  count  = 1
}
moved {
  from = module.m[0]
  to   = module.n
}
