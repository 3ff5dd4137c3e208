variable "name" {
  type = string
}

variable "ranges" {
  type = set(string)
}

output "allowed" {
  value = "${var.name}: ${join(", ", var.ranges)}"
}
