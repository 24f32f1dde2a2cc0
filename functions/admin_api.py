"""Tenants, plans, keys, usage and health, and the console."""

from duetime.api.app import Api
from duetime.api.routes import ADMIN_ROUTES
from duetime.aws.installation import Installation
from duetime.aws.secret import OperatorKey
from duetime.console import mount

installation = Installation()
runtime = installation.runtime(scheduler=installation.scheduler())
api = Api(runtime, ADMIN_ROUTES, OperatorKey(installation.clock))
mount(api)
handler = installation.observed(api)
