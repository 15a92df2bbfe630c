<?xml version="1.0" encoding="UTF-8"?>
<NETWORK VERSION="1">
  <COMMENTS>An operation of the user's own reads a sorted window, and uses both of its outputs.</COMMENTS>
  <DATA-TYPE NAME="sample">
    <FIELD NAME="time" TYPE="time"/><FIELD NAME="value" TYPE="double"/><FIELD NAME="name" TYPE="text"/>
  </DATA-TYPE>
  <DATA-TYPE NAME="ranking">
    <FIELD NAME="names" TYPE="text"/><FIELD NAME="time" TYPE="time"/><FIELD NAME="sum" TYPE="double"/>
  </DATA-TYPE>
  <WINDOWS><WINDOW NAME="best" TYPE="sample" ROWS="2" LARGEST="value"/></WINDOWS>
  <PORT TYPE="sample" TO-PATH="p"/>
  <PATH NAME="p" TYPE="sample">
    <OPERATION NAME="swrite"><STORE NAME="best"/></OPERATION>
    <OPERATION NAME="rank" USER="true" TYPE="ranking"><GET NAME="best"/><BRANCH OUTPUT="2" TO-PATH="nulls"/></OPERATION>
    <OUTPUT/>
  </PATH>
  <PATH NAME="nulls" TYPE="sample"><OUTPUT FILE="nulls.out"/></PATH>
</NETWORK>
