variable "n" {
  type    = number
  default = 2
}

resource "aws_wafv2_ip_set" "known" {
  scope              = "REGIONAL"
  ip_address_version = "IPV4"
  description        = "known"
}

resource "aws_security_group" "web" {
  for_each = toset(["a", "b"])
  name     = "web-${each.key}"
  tags     = { Rules = join(",", self.ingress[*].description) }

  ingress {
    description = "ssh"
    from_port   = 22
    to_port     = self.ingress[0].from_port
    protocol    = "tcp"
  }

  dynamic "egress" {
    for_each = toset([for index in range(var.n) : { port = 80 + index }])
    iterator = each

    locals {
      label = "${local.port} from ${self.name}"
      port  = each.key.port
    }

    content {
      description = local.label
      from_port   = each.value.port
      to_port     = local.port
      protocol    = "tcp"
    }
  }

  description = "to ${join(",", self.egress[*].to_port)}"
}

data "aws_iam_policy_document" "access" {
  policy_id = aws_wafv2_ip_set.known.description
  version   = self.policy_id == "known" ? "2012-10-17" : "2008-10-17"

  dynamic "statement" {
    for_each = { read = ["a", "b"], write = [] }
    locals { name = upper(statement.key) }
    content {
      sid = local.name
      dynamic "condition" {
        for_each = statement.value
        locals { name = "${local.name}:${condition.value}" }
        content {
          test     = "StringEquals"
          variable = local.name
          values   = [for condition in [condition.key] : "${condition}${local.name}"]
        }
      }
    }
  }
}
