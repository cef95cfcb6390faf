// One file serves both versions, so that upgrading OpenCode keeps the guard on.

import { server } from "./v1.ts"
import { setup } from "./v2.ts"

export default { id: "planke", server, setup }
