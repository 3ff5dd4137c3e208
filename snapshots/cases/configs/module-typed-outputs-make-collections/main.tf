module "counted" {
  source = "./child"
  count  = 2
}

module "none" {
  source = "./child"
  count  = 0
}

module "keyed" {
  source   = "./child"
  for_each = toset(["a"])
}

output "o" {
  value = [module.counted, module.counted[*].n, module.none, module.none[*].n, module.keyed, try(module.counted[0].nope, 0)]
}
