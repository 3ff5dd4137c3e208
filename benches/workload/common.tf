variable "environment" {
  type    = string
  default = "prod"
}

locals {
  tags = { Environment = var.environment, Owner = "global-0" }
}
