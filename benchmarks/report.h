// SPDX-License-Identifier: GPL-2.0-only OR MIT
// What a benchmark found, and its two printed forms.
#pragma once

#include <map>

#include "benchmarks/load.h"

namespace gpucrypt::bench {

struct SharingRow {
    u32 neighbours;
    u32 max_share;
    Measurement worker;
    double neighbours_speed;  ///< Together, over that of one that is alone.
};

struct Report {
    std::map<std::string, std::string> hardware;
    std::map<std::string, double> settings;
    std::map<std::string, double> ceilings;
    std::map<std::string, double> idle;
    std::map<std::string, double> ratios;
    std::vector<Measurement> points;
    std::vector<SharingRow> sharing;
    std::vector<std::string> warnings;
};

std::string report_as_text(const Report& report);
std::string report_as_json(const Report& report);

}  // namespace gpucrypt::bench
