"""Actions, jobs and their callbacks."""

from duetime.api.app import Api
from duetime.api.routes import ACTION_ROUTES
from duetime.aws.installation import Installation
from duetime.aws.secret import OperatorKey

installation = Installation()
runtime = installation.runtime(scheduler=installation.scheduler())
api = Api(runtime, ACTION_ROUTES, OperatorKey(installation.clock))
handler = installation.observed(api)
