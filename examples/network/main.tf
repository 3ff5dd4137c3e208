variable "zones" {
  type    = list(string)
  default = ["eu-west-1a", "eu-west-1b"]
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "private" {
  count = length(var.zones)

  # A scoped local has one value for each instance.
  locals {
    zone = var.zones[count.index]
  }

  vpc_id            = aws_vpc.main.id
  availability_zone = local.zone
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)

  # `self` is this instance's own arguments.
  tags = { Name = "private-${self.availability_zone}" }
}

module "api" {
  source = "./modules/service"
  name   = "api"
  ranges = aws_subnet.private[*].cidr_block
}

output "allowed" {
  value = module.api.allowed
}
