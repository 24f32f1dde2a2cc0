"""The functions' place in a VPC, and the check that they can reach AWS's services from there."""

import json
from collections.abc import Callable

import jsii
from aws_cdk import Annotations, Stack
from aws_cdk import aws_ec2 as ec2
from constructs import Construct, IValidation

from duetime.core.errors import Invalid

# As the names of their VPC endpoints end.
_OWN_SERVICES = {"dynamodb", "scheduler", "secretsmanager", "sqs"}


class Network(Construct):
    def __init__(self, scope: Construct, vpc: ec2.IVpc, subnets: ec2.SubnetSelection | None):
        super().__init__(scope, "Network")
        self.vpc = vpc
        selected = vpc.select_subnets(**(subnets._values if subnets else {}))
        if selected.has_public and not selected.is_pending_lookup:
            raise Invalid(
                "vpc: a Lambda function in a public subnet gets no public address, so it can't "
                "reach AWS's services; give the VPC private subnets, and select those"
            )
        self.subnets = selected.subnets
        self.security_group = ec2.SecurityGroup(
            self, "SecurityGroup", vpc=vpc, description="Duetime functions"
        )

    def require_access(self, target_services: Callable[[], set[str]]) -> None:
        """Checks at synthesis, since endpoints, routes and targets may be added until then."""
        self.node.add_validation(_Check(lambda: self._errors(_OWN_SERVICES | target_services())))
        isolated = {subnet.node.path for subnet in self.vpc.isolated_subnets}
        if any(_is_imported(each) and each.node.path in isolated for each in self.subnets):
            Annotations.of(self).add_warning_v2(
                "duetime:importedIsolatedSubnets",
                "Duetime can't see the endpoints of an imported VPC. These isolated subnets need "
                f"them for {', '.join(sorted(_OWN_SERVICES))}, and for each AWS target's service.",
            )

    def _errors(self, services: set[str]) -> list[str]:
        """Only a subnet that this app defines can be seen to have no way out."""
        constructs = self.node.root.node.find_all()
        routes = [each for each in constructs if isinstance(each, ec2.CfnRoute)]
        endpoints = [each for each in constructs if isinstance(each, ec2.CfnVPCEndpoint)]
        for subnet in self.subnets:
            if _is_imported(subnet) or any(_is_default_route(each, subnet) for each in routes):
                continue
            reached = {_service_of(each) for each in endpoints if self._serves(each, subnet)}
            if missing := sorted(services - reached):
                return [
                    f"vpc: Duetime can't reach {', '.join(missing)} from {subnet.node.path}. "
                    "Give the subnet a NAT gateway, or add VPC endpoints: a gateway endpoint for "
                    "dynamodb, and interface endpoints with private DNS for the others."
                ]
        return []

    def _serves(self, endpoint: ec2.CfnVPCEndpoint, subnet: ec2.ISubnet) -> bool:
        resolve = Stack.of(endpoint).resolve
        if endpoint.vpc_endpoint_type == "Interface":
            in_vpc = resolve(endpoint.vpc_id) == resolve(self.vpc.vpc_id)
            return in_vpc and bool(endpoint.private_dns_enabled)
        return resolve(subnet.route_table.route_table_id) in resolve(endpoint.route_table_ids or [])


@jsii.implements(IValidation)
class _Check:
    def __init__(self, errors: Callable[[], list[str]]) -> None:
        self._errors = errors

    def validate(self) -> list[str]:
        return self._errors()


def _is_imported(subnet: ec2.ISubnet) -> bool:
    return not isinstance(subnet.node.default_child, ec2.CfnSubnet)


def _is_default_route(route: ec2.CfnRoute, subnet: ec2.ISubnet) -> bool:
    resolve = Stack.of(route).resolve
    in_table = resolve(route.route_table_id) == resolve(subnet.route_table.route_table_id)
    return in_table and route.destination_cidr_block == "0.0.0.0/0"


def _service_of(endpoint: ec2.CfnVPCEndpoint) -> str:
    """The end of com.amazonaws.REGION.SERVICE, which may be a Fn::Join around the region."""
    name = json.dumps(Stack.of(endpoint).resolve(endpoint.service_name))
    return name.rpartition(".")[2].rstrip('"]}')
