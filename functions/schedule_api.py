"""Schedules, works and previews."""

from duetime.api.app import Api
from duetime.api.routes import SCHEDULE_ROUTES
from duetime.aws.installation import Installation
from duetime.aws.secret import OperatorKey

installation = Installation()
api = Api(installation.runtime(), SCHEDULE_ROUTES, OperatorKey(installation.clock))
handler = installation.observed(api)
