mock_provider "aws" {}

variables {
  zones = ["north-a", "north-b", "north-c"]
}

run "each_zone_has_a_subnet" {
  command = plan

  assert {
    condition     = aws_subnet.private[*].tags.Name == [for zone in var.zones : "private-${zone}"]
    error_message = "Each subnet is named after its zone."
  }
}

run "the_service_allows_them_all" {
  assert {
    condition     = output.allowed == "api: 10.0.0.0/24, 10.0.1.0/24, 10.0.2.0/24"
    error_message = "The service allows the range of each subnet."
  }
}
