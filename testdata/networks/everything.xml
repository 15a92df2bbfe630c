<?xml version="1.0" encoding="UTF-8"?>
<NETWORK VERSION="1" NAME="func">
  <COMMENTS>Every operation, and text that would be code: */ "); panic("comment") //
//go:build ignore
+build ignore</COMMENTS>
  <DATA-TYPE NAME="type">
    <FIELD NAME="time" TYPE="time"/>
    <FIELD NAME="k" TYPE="integer"/>
    <FIELD NAME="a" TYPE="double"/>
    <FIELD NAME="b" TYPE="double"/>
    <FIELD NAME="name" TYPE="text"/>
  </DATA-TYPE>
  <DATA-TYPE NAME="Type">
    <FIELD NAME="k" TYPE="integer"/>
    <FIELD NAME="name" TYPE="text"/>
  </DATA-TYPE>
  <PORT NAME="left" TYPE="type" FILE="left.csv" TO-PATH="left"/>
  <PORT NAME="right" TYPE="type" FILE="right.csv" TO-PATH="right"/>
  <WINDOWS>
    <WINDOW NAME="recent" TYPE="type" RANGE="9s"/>
    <WINDOW NAME="some" TYPE="type" ROWS="7"/>
    <WINDOW NAME="last" TYPE="Type" ROWS="2"/>
    <WINDOW NAME="least" TYPE="type" ROWS="3" SMALLEST="a"/>
    <MATERIALIZATION NAME="names" TYPE="Type"/>
  </WINDOWS>
  <PATH NAME="left" TYPE="type">
    <OPERATION NAME="copy">
      <BRANCH TO-PATH="numbers"/><BRANCH TO-PATH="conditions"/><BRANCH TO-PATH="summaries"/>
      <BRANCH TO-PATH="ranks"/><BRANCH TO-PATH="countdown"/><BRANCH TO-PATH="rewrite"/>
    </OPERATION>
    <OPERATION NAME="write" RETRACT="true"><STORE NAME="some"/></OPERATION>
    <OPERATION NAME="write"><STORE NAME="names"/></OPERATION>
    <OPERATION NAME="join" WHERE="k = recent.k and a &lt;> recent.b" SELECT="name, recent.name, time - recent.time as apart"><GET NAME="recent"/></OPERATION>
    <OUTPUT FILE="pairs.out"/>
  </PATH>
  <PATH NAME="right" TYPE="type">
    <OPERATION NAME="write" RETRACT="true"><STORE NAME="recent"/></OPERATION>
    <OPERATION NAME="filter" WHERE="names.name = name"><GET NAME="names"/><BRANCH OUTPUT="2" TO-PATH="unknown"/></OPERATION>
    <OUTPUT FILE="known.out"/>
  </PATH>
  <PATH NAME="unknown" TYPE="Type">
    <OPERATION NAME="project" SELECT="name"/>
    <OUTPUT FILE="unknown.out"/>
  </PATH>
  <PATH NAME="numbers" TYPE="type">
    <OPERATION NAME="project" SELECT="a + b, a - b, a * b, a / b, a % b, a ^ 2, -a as minus, k / 2, k / 2.0, k * 9007199254740993, 1e300 * a, 2 min, null,
      abs(a), sign(a), floor(a), ceil(a), ceiling(b), trunc(a), round(a), round(b, k), mod(k, 2), pow(a, b), power(2, k), sqrt(a), cbrt(a), exp(a), ln(a),
      log2(a), log10(a), log(2, a), hypot(a, b, k), pi(), radians(a), degrees(a), sin(a), cos(a), tan(a), asin(a), acos(a), atan(a), atan2(-a, b),
      sind(a), cosd(a), tand(a), asind(a), acosd(a), atand(a), atan2d(a, b), coalesce(a, b, 0), nullif(k, 1), least(a, b, k), greatest(a, null, b),
      cast(a as integer) / k, cast(k as double) / 2, if(a > b, a, k), case when a > 1 then 1 when b > 1 then 2 end"/>
    <OPERATION NAME="arithmetic" COMPUTE="atan2(minus, -1) as turn"/>
    <OUTPUT/>
  </PATH>
  <PATH NAME="conditions" TYPE="type">
    <OPERATION NAME="project" SELECT="a = b, a &lt;= b, a >= k, not a &lt; b, a > 0 and b > 0, a > 0 or b > 0, a is null, name is not null, (a > b) is null,
      a between b and 10, k in (1, 2, null), name = '', name &lt;> '', name > 'b', name in ('plain', 'a,b'), time > '2024-01-01T00:01:00Z', true, upper(name),
      coalesce(name, '&quot;); panic(1) //') as `&quot;}; panic(2) //`, if(k = 1, time, null) as moment, case when k = 0 then name else 'no' end"/>
    <OUTPUT FILE="conditions.out"/>
  </PATH>
  <PATH NAME="summaries" TYPE="type">
    <OPERATION NAME="aggregate" COMPUTE="count(*) as n, count(name) as named, sum(a) as s, avg(a * b) - a as m, min(a) as low, max(recent.b) as high,
      stddev(a) as sd, var_pop(b) as v, median(a) as mid, percentile(b, 90) as p, circular_mean(a) as c"><GET NAME="recent"/></OPERATION>
    <OUTPUT FILE="summaries.out"/>
  </PATH>
  <PATH NAME="ranks" TYPE="type">
    <OPERATION NAME="max" BY="b"><GET NAME="some"/><BRANCH OUTPUT="2" TO-PATH="smaller"/></OPERATION>
    <OUTPUT FILE="ranks.out"/>
  </PATH>
  <PATH NAME="smaller" TYPE="type">
    <OPERATION NAME="find"><GET NAME="least"/></OPERATION>
    <OPERATION NAME="swrite"><STORE NAME="least"/></OPERATION>
    <OPERATION NAME="read"><GET NAME="least"/></OPERATION>
    <OUTPUT FILE="ranks.out"/>
  </PATH>
  <PATH NAME="countdown" TYPE="Type">
    <OPERATION NAME="filter" WHERE="k between 1 and 5"/>
    <OPERATION NAME="arithmetic" COMPUTE="k - 1 as k"><BRANCH TO-PATH="countdown"/></OPERATION>
    <OUTPUT FILE="countdown.out"/>
  </PATH>
  <PATH NAME="rewrite" TYPE="Type">
    <OPERATION NAME="write"><STORE NAME="last"/></OPERATION>
    <OPERATION NAME="join" SELECT="coalesce(k + last.k, 0) % 10 as k, last.name"><GET NAME="last"/></OPERATION>
    <OPERATION NAME="write"><STORE NAME="last"/></OPERATION>
    <OUTPUT FILE="rewrite.out"/>
  </PATH>
</NETWORK>
