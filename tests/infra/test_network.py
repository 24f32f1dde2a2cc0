"""The construct in a VPC."""

import json

import pytest
from aws_cdk import Environment, Stack
from aws_cdk import aws_ec2 as ec2
from aws_cdk.assertions import Annotations, Match

from duetime.cdk import Duetime
from duetime.core.errors import Invalid
from tests.infra.stacks import FUNCTIONS, LAMBDA, flat, synthesize

Kind, Service = ec2.SubnetType, ec2.InterfaceVpcEndpointAwsService
ALL_FOUR = "can't reach dynamodb, scheduler, secretsmanager, sqs from"


def vpc_of(scope, *kinds, id="Vpc", **options):
    subnets = [ec2.SubnetConfiguration(name=kind.name, subnet_type=kind) for kind in kinds]
    return ec2.Vpc(scope, id, max_azs=2, subnet_configuration=subnets, **options)


def add_endpoints(vpc, **options):
    vpc.add_gateway_endpoint("DynamoDB", service=ec2.GatewayVpcEndpointAwsService.DYNAMODB)
    for service in (Service.SQS, Service.SECRETS_MANAGER, Service("scheduler")):
        vpc.add_interface_endpoint(service.short_name, service=service, **options)


def test_the_functions_join_the_vpc_and_may_reach_private_addresses(shop):
    vpc = ec2.Vpc(shop, "Vpc", max_azs=2)
    service = ec2.SecurityGroup(shop, "Service", vpc=vpc)
    service.connections.allow_from(Duetime(shop, "Jobs", vpc=vpc).connections, ec2.Port.HTTP)
    template = synthesize(shop)
    admitted = template.one("EC2::SecurityGroupIngress")["SourceSecurityGroupId"]
    for name in FUNCTIONS:
        network = template.function(name)["VpcConfig"]
        assert ["PrivateSubnet" in flat(each) for each in network["SubnetIds"]] == [True, True]
        assert network["SecurityGroupIds"] == [admitted]
        assert template.environment(name)["DUETIME_PRIVATE_TARGETS"] == "true"
        allow, deny = (each for each in template.statements(name) if each["Resource"] == "*")
        assert "ec2:CreateNetworkInterface" in allow["Action"]
        assert (deny["Effect"], deny["Action"]) == ("Deny", allow["Action"])
        own_code = flat(deny["Condition"]["ArnEquals"]["lambda:SourceFunctionArn"])
        assert own_code.endswith(f":function:{template.function(name)['FunctionName']}")


def test_without_a_vpc_nothing_may_reach_private_addresses(plain):
    assert "DUETIME_PRIVATE_TARGETS" not in json.dumps(plain.body)


@pytest.mark.parametrize("env", [None, Environment(account="123456789012", region="eu-west-1")])
def test_isolated_subnets_do_with_endpoints_added_later_and_in_another_stack(shop, env):
    network, stack = (Stack(shop.node.root, name, env=env) for name in ("Network", "Main"))
    vpc = vpc_of(network, Kind.PRIVATE_ISOLATED)
    Duetime(stack, "Jobs", vpc=vpc)
    add_endpoints(vpc)
    assert len(synthesize(stack).function("worker")["VpcConfig"]["SubnetIds"]) == 2


@pytest.mark.parametrize("kind", [Kind.PRIVATE_ISOLATED, Kind.PRIVATE_WITH_EGRESS])
def test_subnets_with_no_nat_and_no_endpoints_are_refused(shop, kind):
    add_endpoints(vpc_of(shop, Kind.PRIVATE_ISOLATED, id="AnotherVpc"))
    Duetime(shop, "Jobs", vpc=vpc_of(shop, Kind.PUBLIC, kind, nat_gateways=0))
    with pytest.raises(RuntimeError, match=ALL_FOUR):
        synthesize(shop)


def test_the_selected_subnets_are_the_ones_checked(shop):
    vpc = vpc_of(shop, Kind.PUBLIC, Kind.PRIVATE_WITH_EGRESS, Kind.PRIVATE_ISOLATED)
    isolated = ec2.SubnetSelection(subnet_type=Kind.PRIVATE_ISOLATED)
    Duetime(shop, "Jobs", vpc=vpc, vpc_subnets=isolated)
    with pytest.raises(RuntimeError, match=ALL_FOUR):
        synthesize(shop)


@pytest.mark.parametrize(
    ("targets", "private_dns", "missing"),
    [([LAMBDA], True, "lambda"), ([], False, "scheduler, secretsmanager, sqs")],
)
def test_only_what_is_out_of_reach_is_named(shop, targets, private_dns, missing):
    vpc = vpc_of(shop, Kind.PRIVATE_ISOLATED)
    add_endpoints(vpc, private_dns_enabled=private_dns)
    Duetime(shop, "Jobs", vpc=vpc, targets=targets)
    with pytest.raises(RuntimeError, match=f"can't reach {missing} from"):
        synthesize(shop)


def test_public_subnets_are_refused(shop):
    with pytest.raises(Invalid, match="public subnet gets no public address"):
        Duetime(shop, "Jobs", vpc=vpc_of(shop, Kind.PUBLIC))


@pytest.mark.parametrize(("kind", "warnings"), [("isolated", 1), ("private", 0)])
def test_an_imported_vpc_cant_be_checked_so_isolated_subnets_get_a_warning(shop, kind, warnings):
    subnets = {f"{kind}_subnet_ids": ["subnet-1"]}
    vpc = ec2.Vpc.from_vpc_attributes(
        shop, "Vpc", vpc_id="vpc-1", availability_zones=["eu-west-1a"], **subnets
    )
    Duetime(shop, "Jobs", vpc=vpc)
    found = Annotations.from_stack(shop).find_warning("*", Match.string_like_regexp("endpoints"))
    assert len(found) == warnings


def test_a_vpc_that_is_yet_to_be_looked_up_is_accepted(shop):
    env = Environment(account="123456789012", region="eu-west-1")
    stack = Stack(shop.node.root, "Main", env=env)
    Duetime(stack, "Jobs", vpc=ec2.Vpc.from_lookup(stack, "Vpc", vpc_name="main"))
    assert synthesize(stack).function("worker")["VpcConfig"]["SubnetIds"]
