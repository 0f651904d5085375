/** Starts the page. Each module that is imported here attaches itself to its part of it. */

import "./jobs/intake.js";
import "./jobs/live.js";
import "./jobs/rail.js";
import "./panel/candidates.js";
import "./panel/controls.js";
import "./panel/downloads.js";
import "./panel/histogram.js";
import "./panel/panorama.js";
import "./panel/spheres.js";
import "./shortcuts.js";
import "./viewer/detail.js";
import "./viewer/gestures.js";
import "./viewer/hdr.js";
import "./viewer/loader.js";
import "./viewer/notice.js";
import "./viewer/readout.js";
import "./viewer/stage.js";
import { restore } from "./jobs/shelf.js";
import { openAddress } from "./navigation.js";
import { connect } from "./session.js";

restore();
openAddress();
connect();
